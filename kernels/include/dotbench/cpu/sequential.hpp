// The loop that everyone writes first. Each addition waits for the one before, and the first
// product passes through n roundings: a float sum of ones stops growing at 2^24. With Sum = double
// it is the wide variant, in which the products of floats are exact.
#pragma once

#include "dotbench/core/portability.hpp"

namespace dotbench::detail::host {

template <class Sum, class X, class Y>
Sum sequential_dot(const X& x, const Y& y, Index size) {
  Sum sum = 0;
  for (Index i = 0; i < size; ++i) sum += Sum{x[i]} * Sum{y[i]};
  return sum;
}

}  // namespace dotbench::detail::host
