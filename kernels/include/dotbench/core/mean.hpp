// Sums that end in a division. The number of terms is known before they are added, so it comes with
// the call and no accumulator counts them.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "dotbench/core/exact_sum.hpp"
#include "dotbench/core/layout.hpp"
#include "dotbench/core/summands.hpp"

namespace dotbench::detail {

// A division in double is slow on a GPU, so the host makes the reciprocals.
struct Divisor {
  Index count;
  double inverse;
  double per_term;  // The reciprocal of all the terms, of which `count` may leave some out.
};

inline Divisor divisor_of(Index terms, Index ddof = 0) {
  if (ddof < 0) throw LayoutError("ddof is " + std::to_string(ddof) + ", and cannot be negative");
  const auto inverse = [](Index n) { return n > 0 ? 1 / static_cast<double>(n) : 0; };
  return {larger<Index>(terms - ddof, 0), inverse(terms - ddof), inverse(terms)};
}

template <class Real>
DOTBENCH_HOST_DEVICE inline Real divided(double sum, const Divisor& by) {
  using F = Format<Real>;
  if (by.count == 0) return sum > 0 ? from_bits<Real>(F::kInfinity) : not_a_number<Real>();
  return static_cast<Real>(F::kDouble ? sum / static_cast<double>(by.count) : sum * by.inverse);
}

// A plain sum, and beside it one of terms so reduced that 2^63 of them cannot overflow. Where only
// the first overflows, what the second loses to underflow is far below its roundings.
template <class Real>
struct SumWithSpare {
  static constexpr Real kDown = 0x1p-64;

  Real sum;
  Real reduced;

  DOTBENCH_HOST_DEVICE void add(Real x, One /*y*/) {
    sum += x;
    reduced = std::fma(x, kDown, reduced);
  }
  DOTBENCH_HOST_DEVICE void merge(const SumWithSpare& other) {
    sum += other.sum;
    reduced += other.reduced;
  }
};

// Each round_quotient returns whether it vouches for `mean`.
template <class Real>
DOTBENCH_HOST_DEVICE inline bool round_quotient(const SumWithSpare<Real>& total, const Divisor& by,
                                                Real& mean) {
  const bool fits = is_finite(total.sum);
  mean = divided<Real>(fits ? total.sum : total.reduced, by) * (fits ? 1 : 1 / total.kDown);
  return true;
}

// Long division gives the quotient in two doubles. docs/exact.md has the proof.
template <class Real>
DOTBENCH_HOST_DEVICE inline bool round_quotient(const ProvenSum& total, const Divisor& by,
                                                Real& mean) {
  mean = not_a_number<Real>();
  if (by.count == 0) return true;
  const auto n = static_cast<double>(by.count);
  const RoundedSum<double> sum = two_sum(total.high, total.low);
  const double first = sum.sum / n;
  const RoundedSum<double> rest = two_sum(std::fma(-first, n, sum.sum), sum.error);
  const double second = rest.sum / n;
  // Means of a few numbers are often exact ties, which no interval can settle.
  const bool exact = total.exposure == 0 && rest.error == 0 && std::fma(-second, n, rest.sum) == 0;
  const double exposure =
      std::fma(2.0, std::fma(total.exposure, by.inverse, std::fabs(second)), 0x1p-1020);
  return ProvenSum{first, second, exact ? 0 : exposure}.round(mean);
}

DOTBENCH_HOST_DEVICE inline bool round_quotient(const ProvenValueSum& total, const Divisor& by,
                                                double& mean) {
  return round_quotient(ProvenSum{total.high, total.low, total.lost * 0x1p53}, by, mean);
}

DOTBENCH_HOST_DEVICE inline bool round_quotient(const SingleSum<false>& total, const Divisor& by,
                                                float& mean) {
  return round_quotient(total.widened(), by, mean);
}

// To nearest, ties to even. Overwrites the digits.
template <class Real>
DOTBENCH_HOST_DEVICE inline Real round_quotient_in_place(std::int64_t* words, Index count) {
  using F = Format<Real>;
  using Fixed = FixedPoint<Real>;
  if (count == 0) return not_a_number<Real>();
  for (int kind = 0; kind < kSpecialKinds; ++kind) {
    if (words[Fixed::kSpecials + kind] != 0) return Fixed::round_in_place(words);
  }
  const auto span = Fixed::span_of(words);
  Fixed::carry(words, 1, span);
  const bool negative = words[span.last] < 0;
  if (negative) Fixed::carry(words, -1, span);

  // As by hand, a bit at a time: the significand, then the half bit.
  constexpr int kLeastHalfBit = -F::kLeastExponent - 1;
  const auto divisor = static_cast<std::uint64_t>(count);
  std::uint64_t kept = 0;
  std::uint64_t remainder = 0;
  int bit = larger(Fixed::bit_length(words, span), +kLeastHalfBit);
  DOTBENCH_UNROLL(1)
  while (bit > kLeastHalfBit && kept >> F::kPrecision == 0) {
    --bit;
    remainder = 2 * remainder + ((words[bit / Fixed::kDigitBits] >> (bit % Fixed::kDigitBits)) & 1);
    const bool fits = remainder >= divisor;
    if (fits) remainder -= divisor;
    kept = 2 * kept + (fits ? 1 : 0);
  }
  const bool past_half = remainder != 0 || Fixed::any_below(words, bit, span);
  return negated(bit_cast<Real>(Fixed::assemble(bit - kLeastHalfBit, kept, past_half)), negative);
}

template <class Real>
DOTBENCH_HOST_DEVICE inline bool round_quotient(ExactSum<Real> total, const Divisor& by,
                                                Real& mean) {
  mean = round_quotient_in_place<Real>(total.words, by.count);
  return true;
}

// A total with its divisor, which finishes as an accumulator does.
template <class Out, class Sum>
struct Quotient {
  using Output = Out;
  DotOf<Out, Sum> total;
  Divisor by;

  DOTBENCH_HOST_DEVICE bool finish(Out& output) const {
    RealOf<Out> rounded[kParts<Out>];
    bool certain = true;
    for (int p = 0; p < kParts<Out>; ++p) {
      certain = round_quotient(total.parts[p], by, rounded[p]) && certain;
    }
    output = from_parts<Out>(rounded);
    return certain;
  }
  DOTBENCH_HOST_DEVICE static Out failure() { return not_a_number<Out>(); }
};

template <class Out, class Sum>
DOTBENCH_HOST_DEVICE Quotient<Out, Sum> quotient(const DotOf<Out, Sum>& total, const Divisor& by) {
  return {total, by};
}

template <class Out>
using PlainMean = DotOf<Out, SumWithSpare<RealOf<Out>>>;

// A source whose sum is to be divided.
template <class Source>
struct Divided : Source {
  using Source::Source;
  Divisor by = {};
};

template <class Source>
inline constexpr bool kIsDivided = false;
template <class Source>
inline constexpr bool kIsDivided<Divided<Source>> = true;

// What a kernel finishes, once it has the total of that source.
template <class Accumulator, class Source>
DOTBENCH_HOST_DEVICE decltype(auto) ending(const Accumulator& total,
                                           [[maybe_unused]] const Source& source) {
  if constexpr (kIsDivided<Source>) {
    return quotient(total, source.by);
  } else {
    return total;
  }
}

}  // namespace dotbench::detail
