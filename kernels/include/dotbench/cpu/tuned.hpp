// The fast dot: OpenMP threads, the widest vector instructions, and one rounding per product. Long
// vectors are limited by memory, and short ones by the fold of the lanes.
#pragma once

#include <type_traits>

#include "dotbench/cpu/lanes.hpp"
#include "dotbench/cpu/strided.hpp"

namespace dotbench::detail::host {

struct Tuned {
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
