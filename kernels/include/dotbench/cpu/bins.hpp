// The quick way into an ExactSum. Each product is added whole, as one integer, to the bin of its
// exponent, and only the bins are cut into digits. Like ExactSum, it uses integers alone.
#pragma once

#include <cstdint>
#include <type_traits>

#include "dotbench/core/exact_sum.hpp"
#include "dotbench/cpu/lanes.hpp"

namespace dotbench::detail::host {

// kProducts: whether a term has a second factor.
template <class Real, bool kProducts>
class Bins {
  using F = Format<Real>;
  using Fixed = FixedPoint<Real>;
  __extension__ using Wide = unsigned __int128;
  __extension__ using Signed = __int128;

 public:
  // A product of doubles has up to 113 bits in its bin, so a bin holds this many.
  static constexpr Index kMostTerms = 1 << 13;
  static constexpr int kBatch = 256;

  // Adds the `count` terms from `first` on, unless one of them is not finite.
  template <class TermAt>
  bool add(Index first, int count, const TermAt& term_at) {
    std::uint64_t x[kBatch];
    [[maybe_unused]] std::uint64_t y[kBatch];
    std::uint64_t offsets[kBatch];
    std::uint64_t specials = 0;
    for (int i = 0; i < count; ++i) {
      const auto term = term_at(first + i);
      const Factor of_x(term.x);
      const Factor of_y(term.y);
      const std::uint64_t position = of_x.scale + of_y.scale;
      specials |= of_x.special | of_y.special;
      offsets[i] = (position / kBinBits * 2 + (of_x.sign ^ of_y.sign)) * sizeof(Wide);
      x[i] = of_x.significand << position % kBinBits;
      if constexpr (kProducts) y[i] = of_y.significand;
    }
    if (specials != 0) return false;
    const auto add_one = [&](int i) {
      Wide& bin = *reinterpret_cast<Wide*>(reinterpret_cast<char*>(bins_) + offsets[i]);
      if constexpr (kProducts) {
        bin += Wide{x[i]} * y[i];
      } else {
        bin += x[i];
      }
    };
    int i = 0;
    for (; i + 4 <= count; i += 4) {
      for (int k = 0; k < 4; ++k) add_one(i + k);
    }
    for (; i < count; ++i) add_one(i);
    return true;
  }

  // No digit overflows: its three largest pieces are below 2^61, and the others below 2^54.
  void add_to(ExactSum<Real>& sum) const {
    for (int place = 0; place < kBins; ++place) {
      auto bin = static_cast<Signed>(bins_[place][0] - bins_[place][1]);
      if (bin == 0) continue;
      const int bit = place * kBinBits + (kProducts ? 0 : -F::kLeastExponent);
      std::int64_t* const digits = sum.words + bit / Fixed::kDigitBits;
      const std::int64_t unit = std::int64_t{1} << bit % Fixed::kDigitBits;
      for (int d = 0; d < 3; ++d, bin >>= Fixed::kDigitBits)
        digits[d] += static_cast<std::int64_t>(bin & 0xffffffff) * unit;
      digits[3] += static_cast<std::int64_t>(bin) * unit;
    }
    Fixed::carry(sum.words);
  }

 private:
  static constexpr int kBinBits = 8;
  static constexpr int kBins = (kProducts ? 2 : 1) * (F::kSpecialField + 1) / kBinBits;

  // It is significand * 2^scale smallest subnormals, or for a One, 1.
  struct Factor {
    std::uint64_t significand = 1;
    std::uint64_t scale = 0;
    std::uint64_t sign = 0;
    std::uint64_t special = 0;

    explicit Factor(One /*one*/) {}
    explicit Factor(Real value) {
      const auto bits = bit_cast<typename F::Bits>(value);
      const auto magnitude = bits & ~F::kSignBit;
      const std::uint64_t field = magnitude >> (F::kPrecision - 1);
      scale = field - 1 + (field == 0 ? 1 : 0);
      significand = magnitude - (scale << (F::kPrecision - 1));
      sign = bits >> (8 * sizeof(Real) - 1);
      special = (magnitude + F::kHiddenBit) & F::kSignBit;
    }
  };

  Wide bins_[kBins][2] = {};  // For each sign.
};

// Adds term_at(i) for each i below `count`. A term has a Real x, and a y that is a Real or One.
template <class Real, class TermAt>
void add_exactly(ExactSum<Real>& sum, Index count, const TermAt& term_at) {
  using Ours = Bins<Real, !std::is_same_v<decltype(term_at(0).y), One>>;
  const auto add_singly = [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) sum.add(term_at(i).x, term_at(i).y);
  };
  // Fewer do not repay clearing the bins.
  if (count < Ours::kBatch / 2) return add_singly(0, count);
  for (Index first = 0; first < count; first += Ours::kMostTerms) {
    const Index end = smaller(first + Ours::kMostTerms, count);
    Ours bins;
    for (Index at = first; at < end; at += Ours::kBatch) {
      const auto size = static_cast<int>(smaller<Index>(Ours::kBatch, end - at));
      if (!with_vectors([&] { return bins.add(at, size, term_at); })) add_singly(at, at + size);
    }
    bins.add_to(sum);
  }
}

}  // namespace dotbench::detail::host
