// The fast dot: OpenMP threads, the widest vector instructions, and one rounding per product. Long
// vectors are limited by memory, and short ones by the fold of the lanes.
#pragma once

#include "dotbench/cpu/lanes.hpp"

namespace dotbench::detail::host {

struct Tuned {
  template <class T>
  Result<T> operator()(const Terms<T>& terms, int threads) const {
    Result<T> result;
    reduce<PlainDot<T>>(terms, threads).finish(result);
    return result;
  }
};

}  // namespace dotbench::detail::host
