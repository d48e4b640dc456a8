// Numbers that are added and multiplied without rounding, for a finish in which sums cancel.
#pragma once

#include <cmath>
#include <vector>

#include "dotbench/core/exact_sum.hpp"

namespace dotbench::bench {

// A sum of long doubles whose bits do not overlap, smallest first: one of Shewchuk's expansions.
// Their range holds any product of four doubles.
class Unrounded {
 public:
  Unrounded(long double value = 0) { add(value); }

  // Of its finite products.
  template <class Real>
  explicit Unrounded(const ExactSum<Real>& sum) {
    using Fixed = detail::FixedPoint<Real>;
    for (int d = 0; d < Fixed::kDigits; ++d) {
      if (sum.words[d] == 0) continue;
      add(std::ldexp(static_cast<long double>(sum.words[d]),
                     d * Fixed::kDigitBits + 2 * detail::Format<Real>::kLeastExponent));
    }
  }

  friend Unrounded operator+(Unrounded a, const Unrounded& b);
  friend Unrounded operator*(const Unrounded& a, const Unrounded& b);
  friend Unrounded operator-(const Unrounded& a, const Unrounded& b) { return a + b * -1; }

  long double rounded() const;  // To within a few ulps, and with the right sign.

 private:
  void add(long double value);

  std::vector<long double> parts_;
};

// above / below, or above / sqrt(below). It is 0 wherever `above` is.
struct Ratio {
  Unrounded above;
  Unrounded below = 1;
  bool takes_root = false;

  long double estimate() const;
  double rounded_once(bool to_float) const;
};

}  // namespace dotbench::bench
