// The vector loops. Each lane is one of core's scalar accumulators, stored field by field so that
// the compiler can keep a field of many lanes in one register. The number of lanes is fixed, so
// every instruction set gives the same bits.
#pragma once

#include <limits>

#include "dotbench/core/accumulators.hpp"
#include "dotbench/cpu/reduce.hpp"

namespace dotbench::detail::host {

// Calls `step(lane)` for each lane, as one vector loop.
template <int kCount, class Step>
inline void for_lanes(const Step& step) {
#if defined(_OPENMP) && !defined(__clang__)
#pragma omp simd
#endif
  for (int lane = 0; lane < kCount; ++lane) step(lane);
}

template <class Sum>
struct Lanes;

template <class Real>
struct Lanes<PlainSum<Real>> {
  static constexpr int kCount = 256 / sizeof(Real);  // Enough to hide the latency of an fma.
  Real sum[kCount];

  PlainSum<Real> get(int lane) const { return {sum[lane]}; }
  void set(int lane, PlainSum<Real> value) { sum[lane] = value.sum; }
  static PlainSum<Real> negative(PlainSum<Real> value) { return {-value.sum}; }
};

template <>
struct Lanes<ProvenSum> {
  static constexpr int kCount = 16;
  double high[kCount];
  double low[kCount];
  double exposure[kCount];

  ProvenSum get(int lane) const { return {high[lane], low[lane], exposure[lane]}; }
  void set(int lane, const ProvenSum& value) {
    high[lane] = value.high;
    low[lane] = value.low;
    exposure[lane] = value.exposure;
  }
  static ProvenSum negative(const ProvenSum& value) {
    return {-value.high, -value.low, value.exposure};
  }
};

// Merges the upper half of the lanes into the lower, until `kKept` are left.
template <int kKept, int kCount, class Sum>
inline void fold(Lanes<Sum>& lanes) {
  if constexpr (kCount > kKept) {
    for_lanes<kCount / 2>([&](int lane) {
      Sum sum = lanes.get(lane);
      sum.merge(lanes.get(lane + kCount / 2));
      lanes.set(lane, sum);
    });
    fold<kKept, kCount / 2>(lanes);
  }
}

// The sum of x[i] * y[i] over real numbers, left in the first lane; with kKept = 2, the even and
// the odd positions apart.
template <class Sum, int kKept, class Real>
Lanes<Sum> add_products(const Real* x, const Real* y, Index size) {
  return with_widest_vectors([=] {
    constexpr int kCount = Lanes<Sum>::kCount;
    Lanes<Sum> lanes;
    for_lanes<kCount>([&](int lane) { lanes.set(lane, Sum{}); });
    const auto add_row = [&lanes](const Real* a, const Real* b) {
      for_lanes<kCount>([&](int lane) {
        Sum sum = lanes.get(lane);
        sum.add(widen(a[lane]), widen(b[lane]));
        lanes.set(lane, sum);
      });
    };
    const Index whole = size - size % kCount;
    for (Index i = 0; i < whole; i += kCount) add_row(x + i, y + i);
    if (whole < size) {
      Real last_x[kCount] = {};
      Real last_y[kCount] = {};
      memcpy(last_x, x + whole, (size - whole) * sizeof(Real));
      memcpy(last_y, y + whole, (size - whole) * sizeof(Real));
      add_row(last_x, last_y);
    }
    fold<kKept, kCount>(lanes);
    return lanes;
  });
}

template <class T, class Sum>
void add_in_lanes(DotOf<T, Sum>& total, const Tile<T>& tile) {
  if constexpr (kIsComplex<T>) {
    // Two real dots, of x with y and with y's parts swapped, hold all four sums of products.
    using Real = RealOf<T>;
    const auto* x = reinterpret_cast<const Real*>(tile.x);
    const auto* y = reinterpret_cast<const Real*>(tile.y);
    const auto straight = add_products<Sum, 2>(x, y, 2 * tile.size);
    alignas(64) Real swapped[2 * kTileSize<T>];
    with_widest_vectors([&swapped, y, size = tile.size] {
      for (Index i = 0; i < size; ++i) {
        swapped[2 * i] = y[2 * i + 1];
        swapped[2 * i + 1] = y[2 * i];
      }
    });
    const auto crossed = add_products<Sum, 2>(x, +swapped, 2 * tile.size);
    const auto negative = Lanes<Sum>::negative;
    total.parts[0].merge(straight.get(0));
    total.parts[0].merge(tile.conjugate ? straight.get(1) : negative(straight.get(1)));
    total.parts[1].merge(crossed.get(0));
    total.parts[1].merge(tile.conjugate ? negative(crossed.get(1)) : crossed.get(1));
  } else {
    total.parts[0].merge(add_products<Sum, 1>(tile.x, tile.y, tile.size).get(0));
  }
}

template <class T>
void add_tile(PlainDot<T>& total, const Tile<T>& tile) {
  add_in_lanes(total, tile);
}

// The longest chain of roundings in a PlainDot of `terms` terms: along a lane, through the fold,
// along a chunk and along the chunks.
template <class T>
constexpr Index plain_depth(Index terms) {
  constexpr Index kLanes = Lanes<PlainSum<RealOf<T>>>::kCount;
  constexpr Index kFoldLevels = 6;
  const Index chunk = smaller(terms, chunk_size<T>(terms));
  const Index depth = divide_up(kParts<T> * smaller(terms, kTileSize<T>), kLanes) + kFoldLevels +
                      kParts<T> * divide_up(chunk, kTileSize<T>) +
                      divide_up(terms, chunk_size<T>(terms));
  return smaller(depth, kParts<T> * terms);
}

// A vector loop finds the tile's extreme, and only a tile that sets a record is searched for it.
template <class T, bool kLargest>
void add_tile(Extreme<T, kLargest>& total, const Tile<T>& tile) {
  using Real = RealOf<T>;
  const auto better = [](Real a, Real b) { return (kLargest ? a > b : a < b) ? a : b; };
  const Real best = with_widest_vectors([better, x = tile.x, size = tile.size] {
    constexpr int kCount = 128 / sizeof(Real);
    Real lanes[kCount];
    for (Real& lane : lanes) lane = kLargest ? 0 : std::numeric_limits<Real>::infinity();
    Index i = 0;
    for (; i + kCount <= size; i += kCount) {
      for_lanes<kCount>([&](int l) { lanes[l] = better(magnitude(x[i + l]), lanes[l]); });
    }
    Real extreme = lanes[0];
    for (const Real lane : lanes) extreme = better(lane, extreme);
    for (; i < size; ++i) extreme = better(magnitude(x[i]), extreme);
    return extreme;
  });
  if (total.position != 0 && better(best, total.best) == total.best) return;
  for (Index i = 0; i < tile.size; ++i) {
    if (magnitude(tile.x[i]) == best) return total.consider(best, tile.position + i + 1);
  }
}

}  // namespace dotbench::detail::host
