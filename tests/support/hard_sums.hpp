// Seeded dot products at the edge of the fast pass's proof, for the host's and the GPU's tests.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <utility>
#include <vector>

#include "dotbench/core/exact_sum.hpp"

namespace dotbench::test {

template <class Real>
using Pairs = std::vector<std::pair<Real, Real>>;

template <class Real>
auto bits_of(Real value) {
  return detail::bit_cast<typename detail::Format<Real>::Bits>(value);
}

template <class Real>
ExactSum<Real> unrounded(const Pairs<Real>& pairs) {
  ExactSum<Real> sum{};
  for (const auto& [x, y] : pairs) sum.add(x, y);
  return sum;
}

template <class Real>
class HardSums {
  using Limits = std::numeric_limits<Real>;
  static constexpr int kPrecision = Limits::digits;

 public:
  explicit HardSums(std::uint64_t seed) : random_(seed) {}

  Pairs<Real> next() {
    pairs_.clear();
    // Mostly ordinary sizes, but also results at either end of the range.
    const int ends[] = {Limits::min_exponent - between(0, kPrecision + 2),
                        Limits::max_exponent - 1};
    scale_ = between(0, 3) == 0 ? ends[between(0, 1)] : between(-40, 40);
    const int kind = between(0, 9);
    if (kind < 3) {
      crumbs_across_a_tie();
    } else if (kind < 8) {
      a_hair_from_a_tie();
    } else {
      any_bits();
    }
    if (between(0, 1) == 0) {
      for (auto& pair : pairs_) pair.first = -pair.first;
    }
    return pairs_;
  }

  // Now and then, crumbs of the size that a sum in three floats loses.
  Pairs<Real> next_for_single() {
    if (between(0, 3) != 0) return next();
    pairs_.clear();
    scale_ = between(0, 40);
    tie();
    add(1, -55);
    const int crumbs = between(8, 40);
    for (int i = 0; i < crumbs; ++i) add(Real{0.99F}, -55 - kPrecision);
    add(static_cast<Real>(-between(1, 2 * crumbs)), -55 - kPrecision);
    add(-1, -55);
    return pairs_;
  }

  int between(int low, int high) {
    return low + static_cast<int>(random_() % static_cast<unsigned>(high - low + 1));
  }

 private:
  Real significand() {
    const std::uint64_t fraction = random_() >> (65 - kPrecision);
    return 1 + std::ldexp(static_cast<Real>(fraction), 1 - kPrecision);
  }

  // Adds a * b * 2^exponent, relative to the result's size.
  void add(Real a, int exponent, Real b = 1) {
    const int whole = exponent + scale_;
    pairs_.emplace_back(std::ldexp(a, whole / 2), std::ldexp(b, whole - whole / 2));
  }

  void tie() {
    add(significand(), 0);
    add(1, -kPrecision);
  }

  // A tie, perhaps broken by one tiny term, hidden among products that cancel.
  void a_hair_from_a_tie() {
    tie();
    if (between(0, 4) != 0) add(between(0, 1) == 0 ? 1 : -1, -kPrecision - between(1, 160));
    const int noise = between(-60, 50);
    for (int count = between(0, 12); count > 0; --count) {
      const Real a = significand();
      const Real b = significand();
      const int exponent = std::min(noise - between(0, 30), Limits::max_exponent / 2);
      add(a, exponent, b);
      add(-b, exponent, a);
    }
    std::shuffle(pairs_.begin(), pairs_.end(), random_);
  }

  // Each crumb is almost the most that the low double can lose, and all are lost the same way. The
  // last term leaves the true sum on one side of the tie and the computed one on the other.
  void crumbs_across_a_tie() {
    tie();
    const int low = kPrecision == 53 ? -53 : -70;
    if (kPrecision != 53) add(1, low);
    const int crumbs = between(8, 40);
    for (int i = 0; i < crumbs; ++i) add(Real{0.99F}, low - 53);
    if (kPrecision != 53) add(-1, low);
    add(static_cast<Real>(-between(1, 2 * crumbs)), low - 53);
  }

  // Subnormals, products that overflow, and now and then an infinity or NaN.
  void any_bits() {
    using Bits = typename detail::Format<Real>::Bits;
    const auto any = [&] { return detail::bit_cast<Real>(static_cast<Bits>(random_())); };
    for (int count = between(1, 6); count > 0; --count) {
      const Real x = between(0, 60) == 0 ? Limits::infinity() : any();
      const Real y = any();
      pairs_.emplace_back(x, y);
      if (between(0, 3) != 0) pairs_.emplace_back(y, -x);
    }
    std::shuffle(pairs_.begin(), pairs_.end(), random_);
  }

  std::mt19937_64 random_;
  int scale_ = 0;
  Pairs<Real> pairs_;
};

}  // namespace dotbench::test
