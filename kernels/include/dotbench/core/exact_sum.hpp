// A fixed-point number wide enough for any sum of products of floats, or of doubles.
#pragma once

#include <cstdint>

#include "dotbench/core/exact_product.hpp"

namespace dotbench {
namespace detail {

// The words of an ExactSum: digits in base 2^32, lowest first; the counts of special products; and
// the load, which bounds every digit in units of 2^32. All of them merge by integer addition.
template <class Real>
struct FixedPoint {
  using F = Format<Real>;
  using Bits = typename F::Bits;
  using Word = std::int64_t;

  static constexpr int kDigitBits = 32;
  static constexpr int kDigits = (ExactProduct<Real>::kSpanBits + 64) / kDigitBits + 1;
  static constexpr int kSpecials = kDigits;
  static constexpr int kLoad = kSpecials + kSpecialKinds;
  static constexpr int kWords = kLoad + 1;
  // Keeps digits within 2^42, so that 2^20 sums can be added without a carry.
  static constexpr Word kMaxLoad = 1 << 10;

  // The digits outside it are zero.
  struct Span {
    int first;
    int last;
  };

  // With room for the carries. Most sums use a few digits, and one GPU thread takes microseconds to
  // walk them all.
  DOTBENCH_HOST_DEVICE static Span span_of(const Word* words) {
    constexpr int kStep = 8;
    const auto all_zero = [words](int from) {
      Word any = 0;
      for (int d = 0; d < kStep; ++d) any |= words[from + d];
      return any == 0;
    };
    Span span{0, kDigits - 1};
    DOTBENCH_UNROLL(1)
    while (span.first + kStep < span.last && all_zero(span.first)) span.first += kStep;
    DOTBENCH_UNROLL(1)
    while (span.first + kStep < span.last && words[span.last] == 0 && all_zero(span.last - kStep)) {
      span.last -= kStep;
    }
    return span;
  }

  // Multiplies by `sign` and leaves every digit in [0, 2^32), but the last, which keeps the sign.
  DOTBENCH_HOST_DEVICE static void carry(Word* words, int sign = 1, Span span = {0, kDigits - 1}) {
    Word carried = 0;
    DOTBENCH_UNROLL(4)
    for (int d = span.first; d < span.last; ++d) {
      carried += sign * words[d];
      words[d] = carried & 0xffffffff;
      carried >>= kDigitBits;
    }
    words[span.last] = sign * words[span.last] + carried;
    words[kLoad] = 1;
  }

  // To nearest, ties to even. Overwrites the digits.
  DOTBENCH_HOST_DEVICE static Real round_in_place(Word* words) {
    const bool plus = words[kSpecials + kPlusInfinity] != 0;
    const bool minus = words[kSpecials + kMinusInfinity] != 0;
    if (words[kSpecials + kNanProduct] != 0 || (plus && minus)) return not_a_number<Real>();
    if (plus || minus) return negated(from_bits<Real>(F::kInfinity), minus);
    const Span span = span_of(words);
    carry(words, 1, span);
    const bool negative = words[span.last] < 0;
    if (negative) carry(words, -1, span);
    return negated(from_bits<Real>(round_magnitude(words, span)), negative);
  }

  // These two take digits that are carried and not negative.
  DOTBENCH_HOST_DEVICE static int bit_length(const Word* digits, Span span) {
    int top = span.last;
    while (top > span.first && digits[top] == 0) --top;
    if (digits[top] == 0) return 0;
    int length = top * kDigitBits;
    for (Word rest = digits[top]; rest != 0; rest >>= 1) ++length;
    return length;
  }

  DOTBENCH_HOST_DEVICE static bool any_below(const Word* digits, int bit, Span span) {
    const int place = bit / kDigitBits;
    bool any = (digits[place] & ((Word{1} << (bit % kDigitBits)) - 1)) != 0;
    for (int d = span.first; d < place && !any; ++d) any = digits[d] != 0;
    return any;
  }

  // `kept` is a significand in units of 2^scale smallest subnormals, and then the half bit.
  DOTBENCH_HOST_DEVICE static Bits assemble(int scale, std::uint64_t kept, bool past_half) {
    const bool up = (kept & 1U) != 0 && (past_half || (kept & 2U) != 0);
    // The hidden bit, and a carry out of the significand, each step the exponent field.
    return static_cast<Bits>(scale) * F::kHiddenBit + static_cast<Bits>(kept >> 1U) + (up ? 1 : 0);
  }

 private:
  DOTBENCH_HOST_DEVICE static Bits round_magnitude(const Word* digits, Span span) {
    const int last_kept = larger(bit_length(digits, span) - F::kPrecision, -F::kLeastExponent);
    const int scale = last_kept + F::kLeastExponent;
    if (scale > F::kSpecialField - 2) return F::kInfinity;

    // The significand, then the half bit.
    const int place = (last_kept - 1) / kDigitBits;
    const int shift = (last_kept - 1) % kDigitBits;
    const auto above = static_cast<std::uint64_t>(digits[place + 1]) |
                       static_cast<std::uint64_t>(digits[place + 2]) << kDigitBits;
    const std::uint64_t kept =
        above << (kDigitBits - shift) | static_cast<std::uint64_t>(digits[place] >> shift);
    return assemble(scale, kept, any_below(digits, last_kept - 1, span));
  }
};

}  // namespace detail

// An unrounded sum of products. Start from ExactSum<Real>{}. To merge up to 2^20 of them, add their
// `words` as plain 64-bit integers (MPI_Allreduce, ncclAllReduce) and round once.
template <class Real>
struct ExactSum {
  static constexpr int kWords = detail::FixedPoint<Real>::kWords;
  std::int64_t words[kWords];

  DOTBENCH_HOST_DEVICE void add(Real x, Real y) {
    using Fixed = detail::FixedPoint<Real>;
    const detail::ExactProduct<Real> product(x, y);
    if (!product.finite()) {
      ++words[Fixed::kSpecials + product.special()];
      return;
    }
    product.template for_each_digit<Fixed::kDigitBits, std::int64_t>(
        [this](int place, std::int64_t digit) { words[place] += digit; });
    if (++words[Fixed::kLoad] >= Fixed::kMaxLoad) Fixed::carry(words);
  }

  DOTBENCH_HOST_DEVICE void merge(const ExactSum& other) {
    for (int w = 0; w < kWords; ++w) words[w] += other.words[w];
    detail::FixedPoint<Real>::carry(words);
  }

  // To nearest, ties to even. An exact zero is +0, and NaN has one bit pattern.
  DOTBENCH_HOST_DEVICE Real round() const {
    ExactSum copy = *this;
    return detail::FixedPoint<Real>::round_in_place(copy.words);
  }
};

}  // namespace dotbench
