// The fast dot: OpenMP threads, the widest vector instructions, and one rounding per product. Long
// vectors are limited by memory, and short ones by the fold of the lanes.
#pragma once

#include <cmath>
#include <type_traits>

#include "dotbench/cpu/line_rules.hpp"
#include "dotbench/cpu/short_lines.hpp"
#include "dotbench/cpu/strided.hpp"

namespace dotbench::detail::host {

template <class T>
inline constexpr Index kLongestFewLanes = 8 * kShortLanes<T>;

template <class Real>
Real dot_in_few_lanes(const Real* x, const Real* y, Index size) {
  return with_vectors([x, y, length = static_cast<int>(size)] {
    if (length >= kShortLanes<Real>)
      return add_short_line<PairRule<PlainDot<Real>>>(x, y, length).parts[0].sum;
    Real sum = 0;
    for (int i = 0; i < length; ++i) sum = std::fma(x[i], y[i], sum);
    return sum;
  });
}

// The longest chain of roundings in a plain sum of `terms` terms: along a lane, through the fold,
// along a chunk and along the chunks.
template <class T>
constexpr Index plain_depth(Index terms) {
  constexpr Index kLanes = Lanes<PlainSum<RealOf<T>>>::kCount;
  constexpr Index kFoldLevels = 6;
  const Index chunk = smaller(terms, chunk_size<T>(terms));
  const Index depth = divide_up(kParts<T> * smaller(terms, kDenseTileSize<T>), kLanes) +
                      kFoldLevels +
                      kParts<T> * divide_up(chunk, smaller(kTileSize<T>, kTileSize<float>)) +
                      divide_up(terms, chunk_size<T>(terms));
  const Index in_few_lanes = terms <= kLongestFewLanes<T> ? kShortLanes<float> - 1 : 0;
  return smaller(larger(depth, in_few_lanes), kParts<T> * terms);
}

template <class T>
Result<T> dot_of_one_tile(const T* x, const T* y, Index size, bool conjugate) {
  if constexpr (std::is_floating_point_v<T>) {
    if (size <= kLongestFewLanes<T>) return dot_in_few_lanes(x, y, size);
  }
  PlainDot<T> total{};
  add_tile(total, Tile<T>{x, y, size, 0, conjugate});
  Result<T> result;
  total.finish(result);
  return result;
}

struct Tuned {
  template <class T>
  Result<T> operator()(const Tile<T>& tile) const {
    return dot_of_one_tile(tile.x, tile.y, tile.size, tile.conjugate);
  }

  template <class T>
  Result<T> operator()(const Terms<T>& terms, int threads) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (!(terms.x.dense() && terms.y->dense())) {
        const auto x = terms.x.vector();
        const auto y = terms.y->vector();
        if (x && y) return strided_dot(*x, *y, threads);
      }
    }
    Result<T> result;
    reduce<PlainDot<T>>(terms, threads).finish(result);
    return result;
  }
};

}  // namespace dotbench::detail::host
