// Kahan's sum: what each addition loses is handed to the next term, so the error barely grows with
// n. The products are still rounded, and each step is a chain of dependent additions.
#pragma once

#include "dotbench/core/arithmetic.hpp"
#include "dotbench/cpu/machine.hpp"

namespace dotbench::detail::host {

template <class Real, class X, class Y>
Real kahan_dot(const X& x, const Y& y, Index size) {
  // Nothing here runs in lanes, but multiply_once is one instruction only where there is an fma.
  return with_widest_vectors([&] {
    RoundedSum<Real> total{0, 0};
    for (Index i = 0; i < size; ++i) {
      total = two_sum(total.sum, multiply_once(x[i], y[i]) + total.error);
      // The error of an infinite sum is NaN, which must not replace the infinity.
      if (!is_finite(total.error)) total.error = 0;
    }
    return total.sum;
  });
}

}  // namespace dotbench::detail::host
