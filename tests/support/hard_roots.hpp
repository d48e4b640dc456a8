// Seeded vectors whose norm is on a tie or a hair from one. They are built in integer arithmetic
// around the tie's square, so the answer is known without taking a root.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

namespace dotbench::test {

template <class Real>
struct HardRoot {
  std::vector<Real> x;
  Real norm;
};

template <class Real>
class HardRoots {
  using Limits = std::numeric_limits<Real>;
  __extension__ using Wide = unsigned __int128;
  static constexpr int kPrecision = Limits::digits;
  static constexpr int kLeast = Limits::min_exponent - kPrecision;
  static constexpr int kMost = Limits::max_exponent - kPrecision - 1;

 public:
  explicit HardRoots(std::uint64_t seed) : random_(seed) {}

  // At most 256 elements.
  HardRoot<Real> next() {
    x_.clear();
    const Real norm = between(0, 9) == 0 ? subnormal() : near_a_tie();
    for (Real& element : x_) element = between(0, 1) == 0 ? element : -element;
    std::shuffle(x_.begin(), x_.end(), random_);
    return {x_, norm};
  }

 private:
  int between(int low, int high) {
    return low + static_cast<int>(random_() % static_cast<unsigned>(high - low + 1));
  }

  std::uint64_t of_length(int bits) { return (random_() | std::uint64_t{1} << 63U) >> (64 - bits); }

  // Appends elements, in units of 2^scale, whose squares add up to `total`.
  void add_squares(Wide total, int scale) {
    while (total != 0) {
      std::uint64_t element = 0;
      int room = kPrecision;
      for (int bit = kPrecision; bit >= 0 && room > 0; --bit) {
        const Wide larger = element | std::uint64_t{1} << bit;
        if (larger * larger <= total) element = static_cast<std::uint64_t>(larger);
        if (element != 0) --room;
      }
      total -= Wide{element} * element;
      x_.push_back(std::ldexp(static_cast<Real>(element), scale));
    }
  }

  // The tie is odd and one bit too long, so its neighbours are the two possible answers.
  Real near_a_tie() {
    const std::uint64_t all_ones = (std::uint64_t{2} << kPrecision) - 1;
    const std::uint64_t tie = between(0, 9) == 0 ? all_ones : of_length(kPrecision + 1) | 1U;
    const int scales[] = {kLeast, kMost, between(kLeast, kMost), between(-60, 20), -kPrecision};
    const int scale = scales[between(0, 4)];
    const Wide square = Wide{tie} * tie;
    const bool above = between(0, 1) == 0;
    const auto neighbour = [&](bool upper) {
      return std::ldexp(static_cast<Real>(upper ? tie + 1 : tie - 1), scale);
    };
    const int kind = between(0, 4);
    if (kind == 0) {
      add_squares(square, scale);
      return neighbour(tie % 4 == 3);
    }
    if (kind <= 2) {
      const std::uint64_t gap = of_length(between(1, kPrecision));
      add_squares(above ? square + gap : square - gap, scale);
      return neighbour(above);
    }
    // A gap of 4^-depth. Below the tie, it is what 3/4 + 3/16 + ... leaves of 1.
    const int depth = between(0, std::min(60, scale - kLeast));
    add_squares(above ? square : square - 1, scale);
    if (above) x_.push_back(std::ldexp(Real{1}, scale - depth));
    for (int d = 1; d <= depth && !above; ++d)
      x_.insert(x_.end(), 3, std::ldexp(Real{1}, scale - d));
    return neighbour(above);
  }

  // (m + 1/2)^2 lies between the integers m^2 + m and m^2 + m + 1.
  Real subnormal() {
    const std::uint64_t m = of_length(between(1, kPrecision));
    const int above = between(0, 1);
    add_squares(Wide{m} * m + m + above, kLeast);
    return std::ldexp(static_cast<Real>(m + above), kLeast);
  }

  std::mt19937_64 random_;
  std::vector<Real> x_;
};

}  // namespace dotbench::test
