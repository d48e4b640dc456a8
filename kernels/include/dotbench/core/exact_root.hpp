// The square root of a sum of squares, rounded once: proven from the fast pass's interval, or else
// taken from the fixed-point sum. docs/exact.md has the proof.
#pragma once

#include <cmath>
#include <cstdint>

#include "dotbench/core/exact_sum.hpp"
#include "dotbench/core/proven_sum.hpp"

namespace dotbench::detail {

// Returns whether `root` is proven. One step of Newton's method gives the root in two doubles.
template <class Real>
DOTBENCH_HOST_DEVICE inline bool round_root(const ProvenSum& squares, Real& root) {
  root = 0;
  if (!is_finite(squares.high) || !is_finite(squares.exposure)) return false;
  if (squares.high == 0 && squares.exposure == 0) return true;
  const RoundedSum<double> sum = two_sum(squares.high, squares.low);
  if (!is_finite(sum.error) || sum.sum < 0x1p-900 || sum.sum < squares.exposure) return false;
  const double guess = std::sqrt(sum.sum);
  const double step = add_once(std::fma(-guess, guess, sum.sum), sum.error) / (2 * guess);
  return ProvenSum{guess, step, std::fma(guess, 0x1p-49, squares.exposure / guess)}.round(root);
}

// To nearest, ties to even. Overwrites the digits. Bit 0 of the sum is the square of the smallest
// subnormal, so the integer's root counts smallest subnormals.
template <class Real>
DOTBENCH_HOST_DEVICE inline Real round_root_in_place(std::int64_t* words) {
  using F = Format<Real>;
  using Fixed = FixedPoint<Real>;
  if (words[Fixed::kSpecials + kNanProduct] != 0) return not_a_number<Real>();
  if (words[Fixed::kSpecials + kPlusInfinity] != 0) return from_bits<Real>(F::kInfinity);
  const auto span = Fixed::span_of(words);
  Fixed::carry(words, 1, span);
  const int root_length = (Fixed::bit_length(words, span) + 1) / 2;
  const int scale = larger(root_length - F::kPrecision, 0);
  if (scale > F::kSpecialField - 2) return from_bits<Real>(F::kInfinity);

  // As by hand, a bit of the root for each two of the sum: the significand, then the half bit.
  std::uint64_t kept = 0;
  std::uint64_t remainder = 0;
  const int last = 2 * (scale - 1);
  DOTBENCH_UNROLL(1)
  for (int bit = 2 * (root_length - 1); bit >= last; bit -= 2) {
    remainder *= 4;
    if (bit >= 0) remainder += (words[bit / Fixed::kDigitBits] >> (bit % Fixed::kDigitBits)) & 3;
    const bool fits = remainder > 4 * kept;
    if (fits) remainder -= 4 * kept + 1;
    kept = 2 * kept + (fits ? 1 : 0);
  }
  const bool past_half = remainder != 0 || (last > 0 && Fixed::any_below(words, last, span));
  return bit_cast<Real>(Fixed::assemble(scale, kept, past_half));
}

template <class Real>
DOTBENCH_HOST_DEVICE inline bool round_root(ExactSum<Real> squares, Real& root) {
  root = round_root_in_place<Real>(squares.words);
  return true;
}

}  // namespace dotbench::detail
