// The fast pass of the correctly rounded scatters, segmented sums and sparse products. Their sums
// are short, and so often exact ties, which no interval can settle. This one measures what it
// loses, which is usually nothing. docs/exact.md has the proof.
#pragma once

#include "dotbench/core/proven_sum.hpp"

namespace dotbench::detail::ragged {

// A term as two doubles, whose sum is within `lost` of it.
struct Addends {
  double high;
  double low;
  double lost;
};

DOTBENCH_HOST_DEVICE inline Addends addends_of(float x, One /*y*/) { return {to_double(x), 0, 0}; }
DOTBENCH_HOST_DEVICE inline Addends addends_of(double x, One /*y*/) { return {x, 0, 0}; }
// The product of two floats is exact in double.
DOTBENCH_HOST_DEVICE inline Addends addends_of(float x, float y) {
  return {to_double(x) * to_double(y), 0, 0};
}
DOTBENCH_HOST_DEVICE inline Addends addends_of(double x, double y) {
  const double product = multiply_once(x, y);
  // Down here the product's own error may underflow, losing up to 2^-1075.
  const bool tiny = (std::fabs(product) < 0x1p-968) & (x != 0) & (y != 0);
  return {product, std::fma(x, y, -product), tiny ? 0x1p-1074 : 0.0};
}

// An aggregate, so that it can live in shared memory. Start from MeasuredSum<Real>{}.
template <class Real>
struct MeasuredSum {
  static constexpr int kWords = Format<Real>::kDouble ? 2 : 1;

  // What an addition to one word loses goes to the next, and from the last, as a size, to `lost`.
  double words[kWords];
  double lost;

  template <class Factor>
  DOTBENCH_HOST_DEVICE void add(Real x, Factor y) {
    const Addends term = addends_of(x, y);
    add_from(0, term.high);
    if constexpr (std::is_same_v<Factor, double>) {
      add_from(1, term.low);
      lost = add_once(lost, term.lost);
    }
  }

  DOTBENCH_HOST_DEVICE void merge(const MeasuredSum& other) {
    for (int w = 0; w < kWords; ++w) add_from(w, other.words[w]);
    lost = add_once(lost, other.lost);
  }

  // Returns whether `rounded` is proven to be the exact sum, rounded to nearest.
  DOTBENCH_HOST_DEVICE bool round(Real& rounded) const {
    const double high = words[0], low = kWords == 2 ? words[kWords - 1] : 0.0;
    if constexpr (!Format<Real>::kDouble) {
      // No sum of floats overflows a double, so an infinity or NaN comes from the terms.
      if (lost == 0 || !is_finite(high)) {
        rounded = high != high ? not_a_number<float>() : to_float(high);
        return true;
      }
    } else if (lost == 0) {
      rounded = add_once(high, low);
      return true;
    }
    return ProvenSum{high, low, std::fma(lost, 0x1p53, std::fabs(low))}.round(rounded);
  }

 private:
  DOTBENCH_HOST_DEVICE void add_from(int word, double value) {
    DOTBENCH_UNROLL()
    for (int w = word; w < kWords; ++w) {
      const RoundedSum<double> next = two_sum(words[w], value);
      words[w] = next.sum;
      value = next.error;
    }
    lost = add_once(lost, std::fabs(value));
  }
};

template <class Sum>
inline constexpr bool kIsMeasured = false;
template <class Real>
inline constexpr bool kIsMeasured<MeasuredSum<Real>> = true;

// Stands in a result that the fast pass declined, until it is redone. It is a NaN that no exact
// call returns.
template <class Real>
inline constexpr auto kDeclinedBits = ~typename Format<Real>::Bits{0};

template <class Real>
DOTBENCH_HOST_DEVICE inline bool is_declined(const Real& result) {
  return bit_cast<typename Format<Real>::Bits>(result) == kDeclinedBits<Real>;
}

// Writes the sum or the mark, and returns false for the mark.
template <class Sum, class Real>
DOTBENCH_HOST_DEVICE inline bool round_or_decline(const Sum& sum, Real& result) {
  Real rounded;
  const bool certain = sum.round(rounded);
  result = certain ? rounded : bit_cast<Real>(+kDeclinedBits<Real>);
  return certain;
}

}  // namespace dotbench::detail::ragged
