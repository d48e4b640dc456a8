// What the sources share.
#pragma once

#include <cmath>

#include "dotbench/core/accumulators.hpp"
#include "dotbench/core/launch_plan.hpp"
#include "dotbench/core/sources/load.hpp"
#include "dotbench/core/view.hpp"

namespace dotbench::detail {

// A thread's place among those that share a source: `groups` groups of `width` neighbours.
struct ThreadSlice {
  int member;
  int width;
  int group;
  int groups;
  int depth;  // Packs that each member takes at a time, at most kInFlight.

  DOTBENCH_HOST_DEVICE int rank() const { return group * width + member; }
  DOTBENCH_HOST_DEVICE int team() const { return groups * width; }
};

// The least depth at which every thread goes to memory once, if there is one.
inline int depth_for(Index items, Shape shape) {
  const Index each = divide_up(items, Index{shape.blocks} * shape.threads);
  return static_cast<int>(larger<Index>(smaller<Index>(each, kMostInFlight), 1));
}

// The least that memory hands out.
inline constexpr double kFetchBytes = 64;

// What single loads pull from memory. A repeated element comes from L1, about four times as fast.
template <class T, bool kPair>
double bytes_pulled(Index terms, Index x_step, Index y_step) {
  const auto each = [](Index step) {
    return smaller(kFetchBytes, larger(0.25, std::abs(static_cast<double>(step))) * sizeof(T));
  };
  return static_cast<double>(terms) * (each(x_step) + (kPair ? each(y_step) : 0));
}

template <class T>
struct Both {
  T x, y;
};

// Where a row starts in x and in y. Their starts have one shape, of at most three dimensions.
DOTBENCH_HOST_DEVICE inline Both<Index> starts_of(Index row, const Layout& x, const Layout& y) {
  Both<Index> at{};
  // The divisions are long, and a cold call pays for each jump over them.
  if (__builtin_expect(x.rank > 1, 0)) {
    for (int d = kMaxRank - 2; d > 0; --d) {
      if (d >= x.rank) continue;
      at = {at.x + row % x.shape[d] * x.strides[d], at.y + row % x.shape[d] * y.strides[d]};
      row /= x.shape[d];
    }
  }
  return {at.x + row * x.strides[0], at.y + row * y.strides[0]};
}

template <class T, int kCount>
struct Batch {
  Both<T> of[kCount];
  int count;
  Index position;
};

// What a source needs to know of its operands besides their layouts. With kPair false there is no
// y, and terms repeat x.
template <class T, bool kPair>
struct Operands {
  const T* x;
  const T* y;
  bool conjugate;

  template <class Loaded = T>
  DOTBENCH_HOST_DEVICE Both<Loaded> at(Index x_offset, Index y_offset) const {
    const Loaded from_x = load(reinterpret_cast<const Loaded*>(x + x_offset));
    if constexpr (kPair) {
      return {from_x, load(reinterpret_cast<const Loaded*>(y + y_offset))};
    } else {
      return {from_x, from_x};
    }
  }

  DOTBENCH_HOST_DEVICE Term<T> term(T from_x, T from_y, Index position) const {
    return {conjugated(from_x, conjugate), from_y, position};
  }
};

}  // namespace dotbench::detail
