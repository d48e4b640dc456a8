// The message that ranks merge: the leading digits of a fixed-point sum, and a bound on the rest.
// It is merged and judged in integers, and any order of merges gives the same bytes. So all ranks
// reach one verdict, whatever their flags and floating-point state. docs/exact.md has the proof.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>

#include "dotbench/core/exact_root.hpp"
#include "dotbench/ranks/interval.hpp"

namespace dotbench::detail {

// What is rounded: the sum, or its square root.
enum class Ending : std::uint8_t { sum, root };

template <class Real>
Real round_exactly(ExactSum<Real>& sum, Ending ending) {
  return ending == Ending::root ? round_root_in_place<Real>(sum.words)
                                : FixedPoint<Real>::round_in_place(sum.words);
}

template <class Real>
class ShortSum {
  using Fixed = FixedPoint<Real>;
  static constexpr int kBits = Fixed::kDigitBits;
  static constexpr int kKept = 5;
  // Bit 0 of the digits is 2^-kPoint.
  static constexpr int kPoint = -2 * Format<Real>::kLeastExponent;

  enum Flag : std::uint8_t { kUnbounded = 1, kSum = 2, kRoot = 4, kFloat = 8, kDouble = 16 };

 public:
  ShortSum(const Interval& interval, Ending ending) : flags_(flags_for(ending)) {
    add_double(interval.high);
    add_double(interval.low);
    add_radius(interval.radius);
  }

  ShortSum(ExactSum<Real> sum, Ending ending) : flags_(flags_for(ending)) {
    const int sign = carry_to_sign(sum);
    Fixed::carry(sum.words, sign);
    for (int place = 0; place < Fixed::kDigits; ++place) add_digit(place, sign * sum.words[place]);
    for (int kind = 0; kind < kSpecialKinds; ++kind) {
      if (sum.words[Fixed::kSpecials + kind] != 0) flags_ |= kUnbounded;
    }
  }

  // Nothing is carried, so a digit that falls off the end changes none that stays.
  void merge(const ShortSum& other) {
    raise_top(other.top_);
    for (int k = 0; k < kKept; ++k) add_if_kept(other.top_ - k, other.digits_[k]);
    digit_count_ += other.digit_count_;
    radius_count_ += other.radius_count_;
    lowest_ = smaller(lowest_, other.lowest_);
    radius_bit_ = larger(radius_bit_, other.radius_bit_);
    flags_ |= other.flags_;
  }

  Ending ending() const { return (flags_ & kRoot) != 0 ? Ending::root : Ending::sum; }

  // The correctly rounded result, if both ends of the bound give it.
  std::optional<Real> round() const {
    if ((flags_ & ~kUnbounded) != flags_for(ending())) {
      throw std::logic_error(
          "the ranks asked for different sums: each needs the same operations, in the same order "
          "and precision");
    }
    if ((flags_ & kUnbounded) != 0) return std::nullopt;
    ExactSum<Real> lower = end(-1);
    ExactSum<Real> upper = end(1);
    if (ending() == Ending::root && carry_to_sign(lower) < 0) return std::nullopt;
    const Real rounded = round_exactly(lower, ending());
    using Bits = typename Format<Real>::Bits;
    if (bit_cast<Bits>(rounded) != bit_cast<Bits>(round_exactly(upper, ending()))) {
      return std::nullopt;
    }
    return rounded;
  }

 private:
  static int flags_for(Ending ending) {
    return (ending == Ending::root ? kRoot : kSum) | (Format<Real>::kDouble ? kDouble : kFloat);
  }

  static int carry_to_sign(ExactSum<Real>& sum) {
    Fixed::carry(sum.words);
    return sum.words[Fixed::kDigits - 1] < 0 ? -1 : 1;
  }

  void raise_top(int top) {
    const int rise = top - top_;
    if (rise <= 0) return;
    for (int k = kKept - 1; k >= 0; --k) digits_[k] = k >= rise ? digits_[k - rise] : 0;
    top_ = top;
  }

  void add_if_kept(int place, std::int64_t digit) {
    if (top_ - place < kKept) digits_[top_ - place] += digit;
  }

  void add_digit(int place, std::int64_t digit) {
    if (digit == 0) return;
    raise_top(place);
    add_if_kept(place, digit);
    ++digit_count_;
    lowest_ = smaller<int>(lowest_, place);
  }

  // A double's magnitude is significand * 2^bit, in the digits' units.
  struct Fields {
    std::uint64_t significand;
    int bit;
  };

  Fields fields_of(double value) {
    using F = Format<double>;
    if (!is_finite(value)) {
      flags_ |= kUnbounded;
      return {0, 0};
    }
    const F::Bits magnitude = bit_cast<F::Bits>(value) & ~F::kSignBit;
    const int scale = larger(static_cast<int>(magnitude / F::kHiddenBit), 1) - 1;
    return {magnitude - scale * F::kHiddenBit, scale + F::kLeastExponent + kPoint};
  }

  void add_double(double value) {
    auto [significand, bit] = fields_of(value);
    if (significand == 0) return;
    // Only zeros go: products of floats are whole units, and so are their sums in double.
    for (; bit < 0; ++bit) significand /= 2;
    const std::int64_t sign = bit_cast<std::int64_t>(value) < 0 ? -1 : 1;
    const std::uint64_t upper = significand >> (kBits - bit % kBits);
    add_digit(bit / kBits, sign * static_cast<std::uint32_t>(significand << bit % kBits));
    add_digit(bit / kBits + 1, sign * static_cast<std::uint32_t>(upper));
    add_digit(bit / kBits + 2, sign * static_cast<std::uint32_t>(upper >> kBits));
  }

  // Rounds it up to a power of two.
  void add_radius(double radius) {
    const auto [significand, bit] = fields_of(radius);
    if (significand == 0) return;
    radius_bit_ = larger(bit + Format<double>::kPrecision, 0);
    radius_count_ = 1;
  }

  // The least (-1) or the most (1) that the sum can be.
  ExactSum<Real> end(std::int64_t side) const {
    ExactSum<Real> sum{};
    const int bottom = larger(top_ - kKept + 1, 0);
    for (int place = bottom; place <= top_; ++place) sum.words[place] = digits_[top_ - place];
    if (lowest_ < bottom) sum.words[bottom] += side * digit_count_;
    sum.words[radius_bit_ / kBits] += side * (std::int64_t{radius_count_} << radius_bit_ % kBits);
    return sum;
  }

  std::int64_t digits_[kKept] = {};  // Each is the sum of all digits at place top_ - k.
  std::int32_t digit_count_ = 0;     // Of those that were not zero, kept or not.
  std::int32_t radius_count_ = 0;    // Of the radii that were not zero.
  std::int16_t top_ = 0;             // The highest and the lowest place of such a digit.
  std::int16_t lowest_ = Fixed::kDigits;
  std::int16_t radius_bit_ = 0;  // No radius is more than this bit.
  std::uint16_t flags_;
};

static_assert(sizeof(ShortSum<double>) == 56, "every byte travels, so there is no padding");

}  // namespace dotbench::detail
