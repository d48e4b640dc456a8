// The fast pass of the correctly rounded dot: a sum in two doubles that also bounds its own error.
// If both ends of the interval round to one value, that value is the answer. The bound holds for
// any order of add() and merge(); docs/exact.md has the proof.
#pragma once

#include <cmath>
#include <cstdint>

#include "dotbench/core/arithmetic.hpp"

namespace dotbench::detail {

// a + b, rounded once to Real.
template <class Real>
DOTBENCH_HOST_DEVICE inline Real round_sum(double a, double b) {
  if constexpr (Format<Real>::kDouble) {
    return add_once(a, b);
  } else {
    // Rounding to odd first keeps the second rounding from seeing a tie that is not there.
    const RoundedSum<double> wide = two_sum(a, b);
    auto bits = bit_cast<std::uint64_t>(wide.sum);
    if (wide.error != 0) bits = ((wide.error < 0) == (wide.sum < 0) ? bits : bits - 1) | 1U;
    return to_float(bit_cast<double>(bits));
  }
}

// An aggregate, so that it can live in shared memory. Start from ProvenSum{}.
struct ProvenSum {
  double high;
  double low;
  // The magnitudes of every result that was rounded on its way into `low`. Each lost at most 2^-53
  // of itself, and nothing else loses anything.
  double exposure;

  DOTBENCH_HOST_DEVICE void add(double x, One /*y*/) {
    const RoundedSum<double> next = two_sum(high, x);
    high = next.sum;
    low = add_once(low, next.error);
    exposure = add_once(exposure, std::fabs(low));
  }

  DOTBENCH_HOST_DEVICE void add(float x, One y) { add(to_double(x), y); }

  // The product of two floats is exact in double.
  DOTBENCH_HOST_DEVICE void add(float x, float y) { add(to_double(x) * to_double(y), One{}); }

  DOTBENCH_HOST_DEVICE void add(double x, double y) {
    const double product = multiply_once(x, y);
    // Down here the product's own error may underflow, losing up to 2^-1075.
    const bool tiny = (std::fabs(product) < 0x1p-968) & (x != 0) & (y != 0);
    merge({product, std::fma(x, y, -product), tiny ? 0x1p-1022 : 0.0});
  }

  DOTBENCH_HOST_DEVICE void merge(const ProvenSum& other) {
    const RoundedSum<double> next = two_sum(high, other.high);
    const double carried = add_once(other.low, next.error);
    high = next.sum;
    low = add_once(low, carried);
    exposure =
        add_once(add_once(exposure, other.exposure), add_once(std::fabs(carried), std::fabs(low)));
  }

  // Returns whether `rounded` is proven to be the exact sum, rounded to nearest.
  template <class Real>
  DOTBENCH_HOST_DEVICE bool round(Real& rounded) const {
    // Four times the loss, to cover the roundings of `exposure` itself and of the two ends.
    const double radius = exposure == 0 ? 0.0 : std::fma(exposure, 0x1p-51, 0x1p-1074);
    rounded = round_sum<Real>(high, add_once(low, -radius));
    const Real upper = round_sum<Real>(high, add_once(low, radius));
    using Bits = typename Format<Real>::Bits;
    return is_finite(high) && is_finite(exposure) &&
           bit_cast<Bits>(rounded) == bit_cast<Bits>(upper);
  }
};

// For doubles that are no products. Their sums are often exact ties, which no interval can settle,
// so this one measures what `low` loses. That is usually nothing.
struct ProvenValueSum {
  double high;
  double low;
  double lost;

  DOTBENCH_HOST_DEVICE void add(double x, One /*y*/) {
    const RoundedSum<double> next = two_sum(high, x);
    high = next.sum;
    add_to_low(next.error);
  }

  DOTBENCH_HOST_DEVICE void merge(const ProvenValueSum& other) {
    add(other.high, One{});
    add_to_low(other.low);
    lost = add_once(lost, other.lost);
  }

  DOTBENCH_HOST_DEVICE bool round(double& rounded) const {
    const double exposure = lost == 0 ? 0.0 : std::fma(lost, 0x1p53, std::fabs(low));
    return ProvenSum{high, low, exposure}.round(rounded) && is_finite(lost);
  }

  DOTBENCH_HOST_DEVICE void add_to_low(double x) {
    const RoundedSum<double> next = two_sum(low, x);
    low = next.sum;
    lost = add_once(lost, std::fabs(next.error));
  }
};

}  // namespace dotbench::detail
