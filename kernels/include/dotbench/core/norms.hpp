// The accumulators of the Euclidean norm, which take each number as its product with itself.
#pragma once

#include <cmath>
#include <cstdint>

#include "dotbench/core/accumulators.hpp"
#include "dotbench/core/exact_root.hpp"

namespace dotbench::detail {

// Blue's method: doubles whose squares could leave the range are scaled, and added apart. None of
// the three sums overflows with 2^63 terms, and no square underflows.
struct ScaledSquares {
  static constexpr int kShift = 600;
  static constexpr double kUp = 0x1p600;
  static constexpr double kDown = 0x1p-600;

  double tiny;
  double middle;  // And NaN.
  double huge;

  DOTBENCH_HOST_DEVICE void add(double x, double /*x*/) {
    // A mask in place of a branch, so that loops vectorise.
    const auto x_if = [x](bool wanted) {
      return bit_cast<double>(bit_cast<std::int64_t>(x) & -std::int64_t{wanted});
    };
    const bool is_tiny = std::fabs(x) < 0x1p-480;
    const bool is_huge = std::fabs(x) > 0x1p480;
    const double as_tiny = x_if(is_tiny) * kUp;
    const double as_middle = x_if(!(is_tiny | is_huge));
    const double as_huge = x_if(is_huge) * kDown;
    tiny = std::fma(as_tiny, as_tiny, tiny);
    middle = std::fma(as_middle, as_middle, middle);
    huge = std::fma(as_huge, as_huge, huge);
  }
  DOTBENCH_HOST_DEVICE void merge(const ScaledSquares& other) {
    tiny += other.tiny;
    middle += other.middle;
    huge += other.huge;
  }
};

// What underflows here is less than 2^-100 of the sum that it joins.
DOTBENCH_HOST_DEVICE inline bool round_root(const ScaledSquares& squares, double& root) {
  const auto joined = [](double upper, double lower) {
    return std::sqrt(upper + std::ldexp(lower, -2 * ScaledSquares::kShift));
  };
  if (squares.huge != 0) {
    root = joined(squares.huge, squares.middle) * ScaledSquares::kUp;
  } else if (squares.middle != 0) {
    root = joined(squares.middle, squares.tiny);
  } else {
    root = std::sqrt(squares.tiny) * ScaledSquares::kDown;
  }
  return true;
}

// Squares of floats cannot leave a double's range, and need no scaling.
template <class Real>
DOTBENCH_HOST_DEVICE inline bool round_root(const PlainSum<double>& squares, Real& root) {
  root = static_cast<Real>(std::sqrt(squares.sum));
  return true;
}

DOTBENCH_HOST_DEVICE inline bool round_root(const SingleSum<false>& squares, float& root) {
  return round_root(squares.widened(), root);
}

template <class Real, class Sum>
struct NormOf : DotOf<Real, Sum> {
  DOTBENCH_HOST_DEVICE bool finish(Real& output) const {
    return round_root(this->parts[0], output);
  }
};

template <class Real>
inline constexpr bool kMayDecline<NormOf<Real, ProvenSum>> = true;
template <>
inline constexpr bool kMayDecline<NormOf<float, SingleSum<false>>> = true;

template <>
struct WithoutDoubles<NormOf<float, ProvenSum>> {
  using Type = NormOf<float, SingleSum<false>>;
};

template <class Accumulator>
inline constexpr bool kTakesRoot = false;
template <class Real, class Sum>
inline constexpr bool kTakesRoot<NormOf<Real, Sum>> = true;

}  // namespace dotbench::detail
