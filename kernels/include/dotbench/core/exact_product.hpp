// The product of two floating-point numbers as an integer and a bit position, with nothing lost.
// Only integer instructions are used, so no compiler flag or rounding mode can change it.
#pragma once

#include <cstdint>

#include "dotbench/core/numbers.hpp"

namespace dotbench::detail {

// What a product is when it is not a finite number. The values index the counts that sums keep.
enum Special : std::uint8_t { kNanProduct, kPlusInfinity, kMinusInfinity, kSpecialKinds };

template <class Real>
class ExactProduct {
  using F = Format<Real>;
  using Bits = typename F::Bits;

 public:
  // Bit 0 is the square of the smallest subnormal, and the largest product ends below this bit.
  static constexpr int kSpanBits = 2 * (F::kSpecialField - 2) + 2 * F::kPrecision;

  // How many digits of `kBits` bits a product can touch.
  template <int kBits>
  static constexpr int kDigits = (2 * F::kPrecision + 2 * kBits - 2) / kBits;

  DOTBENCH_HOST_DEVICE ExactProduct(Real x, Real y)
      : x_(bit_cast<Bits>(x) & ~F::kSignBit),
        y_(bit_cast<Bits>(y) & ~F::kSignBit),
        negative_(((bit_cast<Bits>(x) ^ bit_cast<Bits>(y)) & F::kSignBit) != 0) {}

  DOTBENCH_HOST_DEVICE bool finite() const { return x_ < F::kInfinity && y_ < F::kInfinity; }

  DOTBENCH_HOST_DEVICE Special special() const {
    if (x_ > F::kInfinity || y_ > F::kInfinity || x_ == 0 || y_ == 0) return kNanProduct;
    return negative_ ? kMinusInfinity : kPlusInfinity;
  }

  // Calls `add(place, digit)` for each signed digit in base 2^kBits of a finite product.
  template <int kBits, class Digit, class Add>
  DOTBENCH_HOST_DEVICE void for_each_digit(Add&& add) const {
    const unsigned position = scale(x_) + scale(y_);
    const unsigned shift = position % kBits;
    __extension__ using Wide = std::conditional_t<F::kDouble, unsigned __int128, std::uint64_t>;
    const Wide product = Wide{significand(x_)} * significand(y_);
    constexpr Wide kMask = (Wide{1} << kBits) - 1;
    const Wide upper = product >> (kBits - shift);
    const Digit sign = negative_ ? -1 : 1;
    const int place = static_cast<int>(position / kBits);
    add(place, sign * static_cast<Digit>((static_cast<std::uint32_t>(product) << shift) & kMask));
    for (int d = 1; d < kDigits<kBits>; ++d) {
      add(place + d, sign * static_cast<Digit>((upper >> ((d - 1) * kBits)) & kMask));
    }
  }

 private:
  // A magnitude is significand * 2^scale smallest subnormals.
  DOTBENCH_HOST_DEVICE static unsigned scale(Bits magnitude) {
    return larger(static_cast<unsigned>(magnitude >> (F::kPrecision - 1)), 1U) - 1;
  }
  DOTBENCH_HOST_DEVICE static Bits significand(Bits magnitude) {
    return magnitude - (Bits{scale(magnitude)} << (F::kPrecision - 1));
  }

  Bits x_;
  Bits y_;
  bool negative_;
};

}  // namespace dotbench::detail
