// Input data as a pure function of a seed and a position, so that the host can compute the answer
// for inputs that exist only on the GPU. Both must get the same bits: there is no `a * b + c` here
// for a compiler to fuse, and no call of the maths library.
#pragma once

#include <cstdint>

#include "inputs/marked_rows.hpp"
#include "model/elements.hpp"
#include "model/recipe.hpp"

namespace dotbench::bench {

// The values of one operand. element_fill (operands.hpp) builds it.
struct Generator {
  // The small integers that are never zero in a sparse pass, at each end of a sum.
  static constexpr Index kDenseEnds = 4;

  Data data = Data::uniform;
  Type type = Type::f32;
  bool is_y = false;
  bool alone = false;      // There is no y, so the elements are the terms.
  std::uint64_t seed = 0;  // Scrambled, and the same for x and y.
  Index length = 1;        // Of one sum.

  // ill_conditioned: the cancelling products span 2^spread, and the others are about `remainder`.
  int spread = 0;
  double remainder = 1;

  // small_integers: up to `magnitude`. One in `period`, a power of two, is not zero in each pass.
  int magnitude = 1;
  int period_bits = 0;
  Index pass = 0;

  RowMarks marks;

  // One part of the element numbered `key`, before it is rounded to the type.
  DOTBENCH_HOST_DEVICE double value(Index key, int part) const {
    switch (data) {
      case Data::uniform:
        return static_cast<double>(static_cast<std::int64_t>(own_bits(key, part))) * 0x1p-63;
      case Data::positive:
        return static_cast<double>(static_cast<std::int64_t>(own_bits(key, part) >> 1U | 1U)) *
               0x1p-63;
      case Data::wide_range:
        return wide_range(key, part);
      case Data::ill_conditioned:
      case Data::whole_range:
        return cancelling(shuffled(within_sum(key)), part);
      case Data::small_integers:
        return small_integer(key, part);
      case Data::balanced_integers:
        return balanced_integer(key);
      case Data::planted_extremes:
        return planted_extreme(key, part);
      case Data::marked_rows:
        return marked(key);
      case Data::zeros:
        break;
    }
    return 0;
  }

  // A quarter of the terms make the result. The rest come in triples whose exact products cancel:
  // x*a - x*b + x*(b - a). Each of the three rounds differently, which a pair would not.
  // Without y they are a - b + (b - a).
  DOTBENCH_HOST_DEVICE Index triples() const { return length / 4; }

  // The terms before they are shuffled: the triples come first.
  DOTBENCH_HOST_DEVICE double cancelling(Index term, int part) const {
    if (term >= 3 * triples()) {
      if (is_y && part == 1) return 0;
      return significand(own_bits(term, part)) * remainder;
    }
    const Index triple = term / 3;
    const Index member = term % 3;
    const std::uint64_t bits = own_bits(3 * triple, part);
    const double scale = power_of_two(triple_exponent(triple));
    if (!is_y && !alone) return with_sign(significand(bits) * scale, bits + (member == 1 ? 1 : 0));
    const double a = significand(bits);
    const double b = significand(own_bits(3 * triple + 1, part));
    const double factor = (member == 0 ? a : member == 1 ? b : b - a) * scale;
    return alone ? with_sign(factor, bits + (member == 1 ? 1 : 0)) : factor;
  }

 private:
  DOTBENCH_HOST_DEVICE std::uint64_t own_bits(Index key, int part) const {
    return random_bits(seed, 4 * key + 2 * part + (is_y ? 1 : 0));
  }

  // Independent of own_bits, and of each other for each `purpose`.
  DOTBENCH_HOST_DEVICE std::uint64_t other_bits(std::uint64_t purpose, Index key) const {
    return random_bits(seed ^ purpose << 56U, key);
  }

  DOTBENCH_HOST_DEVICE Index within_sum(Index key) const {
    return key < length ? key : key % length;
  }

  // In [1, 2), from the top bits, and exact in the type.
  DOTBENCH_HOST_DEVICE double significand(std::uint64_t bits) const {
    const int fraction_bits = format_of(type).precision - 1;
    return detail::bit_cast<double>(std::uint64_t{1023} << 52U |
                                    bits >> (64 - fraction_bits) << (52 - fraction_bits));
  }

  DOTBENCH_HOST_DEVICE static double power_of_two(int exponent) {
    return detail::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52U);
  }

  DOTBENCH_HOST_DEVICE static double with_sign(double value, std::uint64_t bits) {
    return detail::negated(value, (bits & 1U) != 0);
  }

  DOTBENCH_HOST_DEVICE static int between(int least, int most, std::uint64_t bits) {
    return least + static_cast<int>((bits >> 32U) * static_cast<unsigned>(most - least + 1) >> 32U);
  }

  // A quarter of the type's exponents, so that no sum of products overflows.
  DOTBENCH_HOST_DEVICE double wide_range(Index key, int part) const {
    const int reach = format_of(type).greatest_exponent / 4;
    const std::uint64_t bits = own_bits(key, part);
    const int exponent = between(-reach, reach, scramble(bits));
    return with_sign(significand(bits) * power_of_two(exponent), bits);
  }

  DOTBENCH_HOST_DEVICE int triple_exponent(Index triple) const {
    if (data == Data::whole_range) {
      const FloatFormat format = format_of(type);
      return between(format.least_exponent, format.greatest_exponent,
                     other_bits(is_y ? 1 : 2, triple));
    }
    const int below_top = static_cast<int>(triple % (spread + 1));
    if (alone) return spread / 2 - below_top;
    return spread / 4 - (below_top + (is_y ? 1 : 0)) / 2;
  }

  // A permutation of [0, length): one of the next power of two, repeated until it lands inside.
  DOTBENCH_HOST_DEVICE Index shuffled(Index position) const {
    auto mask = static_cast<std::uint64_t>(length - 1);
    for (unsigned shift = 1; shift < 64; shift *= 2) mask |= mask >> shift;
    auto at = static_cast<std::uint64_t>(position);
    do {
      at = (at * 0x9e3779b97f4a7c15 + seed) & mask;
      at ^= at >> 11U;
      at = at * 0xbf58476d1ce4e5b9 & mask;
      at ^= at >> 5U;
    } while (at >= static_cast<std::uint64_t>(length));
    return static_cast<Index>(at);
  }

  // Only a quarter are negative, so that terms that a kernel drops seldom add up to zero.
  DOTBENCH_HOST_DEVICE double small_integer(Index key, int part) const {
    if (period_bits > 0) {
      const Index period = Index{1} << period_bits;
      const Index turn = key + static_cast<Index>(other_bits(3, key >> period_bits) >> 2U);
      const Index at = within_sum(key);
      const bool at_an_end = at < kDenseEnds || at >= length - kDenseEnds;
      if (((turn - pass) & (period - 1)) != 0 && !at_an_end) return 0;
    }
    const std::uint64_t bits = own_bits(key, part);
    return with_sign(between(1, magnitude, bits), bits & bits >> 1U);
  }

  // The steps of a sequence that starts and ends at zero, so that they add up to zero and a mean is
  // exact. Alone, they lie around 1, which padding does not. y is twice x, or at times its
  // negative.
  DOTBENCH_HOST_DEVICE double balanced_integer(Index key) const {
    constexpr Index kLongestAroundOne = 1 << 15;  // Its sum fits a half.
    Generator of_x = *this;
    of_x.is_y = false;
    const auto level = [&](Index next) -> double {
      const Index at = within_sum(key) + next;
      if (at == 0 || at == length) return 0;
      const double value = of_x.small_integer(key + next, 0);
      // Where they are neighbours, their signs alternate, so that no step is zero.
      const bool is_dense = period_bits == 0 || at <= kDenseEnds || at >= length - kDenseEnds - 1;
      return is_dense && (value < 0) != (at % 2 == 0) ? -value : value;
    };
    const double step = level(1) - level(0);
    if (is_y) return own_bits(key, 0) % 4 == 0 ? -step : step + step;
    return alone && length <= kLongestAroundOne ? step + 1 : step;
  }

  // The weights are powers of two, so that no product rounds.
  DOTBENCH_HOST_DEVICE double marked(Index key) const {
    if (is_y) return with_sign(power_of_two(between(-1, 1, own_bits(key, 0))), own_bits(key, 0));
    const Index row = key / length;
    return MarkedRows(marks, length, pass)
        .value(row, key - row * length, other_bits(5, row + pass));
  }

  // The largest and the smallest magnitude: tied at two random places, or in odd passes alone at
  // the very end.
  DOTBENCH_HOST_DEVICE double planted_extreme(Index key, int part) const {
    const std::uint64_t bits = own_bits(key, part);
    const auto place = [this](Index which) {
      return static_cast<Index>(other_bits(4, which) % static_cast<std::uint64_t>(length));
    };
    const bool at_end = (pass & 1) != 0;
    const bool planted = at_end ? key == length - 1 : key == place(0) || key == place(1);
    return with_sign(planted ? magnitude : between(2, 15, bits), bits);
  }
};

}  // namespace dotbench::bench
