// The sums behind the variance, the cosine and the squared distance. Each takes one pass.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "dotbench/core/adapted.hpp"
#include "dotbench/core/mean.hpp"

namespace dotbench::detail {

template <class T>
DOTBENCH_HOST_DEVICE constexpr void require_real() {
  static_assert(kIsElement<T> && !kIsComplex<T>,
                "var, cosine and sqdist take float, double, Half or BFloat16");
}

// The sums of the deviations from a centre, and of their squares. The variance follows from them
// for any centre, and without cancellation if that is near the mean. Unlike Welford's mean, the
// centre need not be accurate, so no step divides in double.
//
// The first centre is the first element. If that is an outlier, the squares are up to n times too
// large. Doubles have the bits to spare for that where the result is a float. For a double, the
// centre moves to the mean whenever the count has doubled, and the squares stay below twice theirs.
template <class Real>
struct Moments {
  static constexpr bool kDouble = Format<Real>::kDouble;
  // A merge of fewer keeps its centre.
  static constexpr Index kLeastCentred = kDouble ? 2 : 1 << 14;

  double centre;  // For doubles, not finite if an element is not. The sums may also overflow.
  double sum;
  double squares;
  Index count;

  DOTBENCH_HOST_DEVICE void add(Real element, One /*y*/) {
    const double x = widened<double>(element);
    if (count == 0 || (kDouble && !is_finite(x))) centre = x;
    const double deviation = x - centre;
    sum += deviation;
    squares = std::fma(deviation, deviation, squares);
    ++count;
    if (kDouble && (count & (count - 1)) == 0) move_to(near_mean(sum, count));
  }

  DOTBENCH_HOST_DEVICE void merge(Moments other) {
    if (count == 0 || (kDouble && !is_finite(other.centre))) centre = other.centre;
    if (count + other.count >= kLeastCentred) {
      const double apart = (other.centre - centre) * static_cast<double>(other.count);
      move_to(near_mean(sum + other.sum + apart, count + other.count));
    }
    other.move_to(centre);
    sum += other.sum;
    squares += other.squares;
    count += other.count;
  }

  DOTBENCH_HOST_DEVICE void move_to(double new_centre) {
    const double step = centre - new_centre;
    const double new_sum = std::fma(static_cast<double>(count), step, sum);
    squares = std::fma(step, sum + new_sum, squares);
    sum = new_sum;
    centre = new_centre;
  }

  // Of so many elements, whose deviations add up to that.
  DOTBENCH_HOST_DEVICE double near_mean(double deviations, Index elements) const {
#ifdef __CUDA_ARCH__
    const float inverse = __fdividef(1, static_cast<float>(elements));
#else
    const float inverse = 1 / static_cast<float>(elements);
#endif
    const double mean = std::fma(deviations, static_cast<double>(inverse), centre);
    return is_finite(mean) ? mean : centre;
  }
};

template <class Real>
DOTBENCH_HOST_DEVICE inline bool round_quotient(const Moments<Real>& moments, const Divisor& by,
                                                Real& variance) {
  double squares = std::fma(-moments.sum * by.per_term, moments.sum, moments.squares);
  if (squares < 0) squares = 0;
  if (!is_finite(moments.squares)) {
    const bool overflowed = moments.kDouble && is_finite(moments.centre);
    squares = from_bits<double>(overflowed ? +Format<double>::kInfinity : +Format<double>::kNan);
  }
  variance = divided<Real>(squares, by);
  return true;
}

template <class Out>
using Variance = DotOf<Out, Moments<Out>>;

template <class Out>
inline constexpr bool kCountsZeros<Variance<Out>> = true;

// The difference of near numbers is exact.
template <class Real>
struct SquaredDifferences : PlainSum<Real> {
  DOTBENCH_HOST_DEVICE void add(Real x, Real y) { PlainSum<Real>::add(x - y, x - y); }
};

template <class T>
using SquaredDistance = DotOf<T, SquaredDifferences<RealOf<T>>>;

// Products of floats cannot leave a double's range, and need no scaling.
struct CosineSums {
  double xx;
  double yy;
  double xy;

  DOTBENCH_HOST_DEVICE void add(double x, double y) {
    xx = std::fma(x, x, xx);
    yy = std::fma(y, y, yy);
    xy = std::fma(x, y, xy);
  }
  DOTBENCH_HOST_DEVICE void add(float x, float y) { add(to_double(x), to_double(y)); }
  DOTBENCH_HOST_DEVICE void merge(const CosineSums& other) {
    xx += other.xx;
    yy += other.yy;
    xy += other.xy;
  }

  // One root of the product, so that a vector's cosine with itself is exactly 1.
  template <class Real>
  DOTBENCH_HOST_DEVICE bool round(Real& cosine) const {
    const double squares = xx * yy;
    double ratio = 0;
#ifdef __CUDA_ARCH__
    if (squares != 0) ratio = Format<Real>::kDouble ? xy / sqrt(squares) : xy * rsqrt(squares);
#else
    if (squares != 0) ratio = xy / std::sqrt(squares);
#endif
    cosine = is_finite(squares) ? static_cast<Real>(larger(smaller(ratio, 1.0), -1.0))
                                : not_a_number<Real>();
    return true;
  }
};

// For doubles. Each vector is scaled by a power of two that follows its largest element, which
// changes no cosine.
struct ScaledCosineSums {
  // An element of a level lies below 4 / scale(level). Infinities and NaN have the scale 0.
  static constexpr int kUnscaled = 1023;

  CosineSums sums;
  int x_level;
  int y_level;

  DOTBENCH_HOST_DEVICE static int level_of(double x) {
    return larger(static_cast<int>(bit_cast<std::uint64_t>(x) >> 52U & 2047U) - 1, 0);
  }
  DOTBENCH_HOST_DEVICE static double scale(int level) { return power_of_two(kUnscaled - level); }

  DOTBENCH_HOST_DEVICE void add(double x, double y) {
    raise_to(level_of(x), level_of(y));
    sums.add(x * scale(x_level), y * scale(y_level));
  }
  DOTBENCH_HOST_DEVICE void merge(ScaledCosineSums other) {
    raise_to(other.x_level, other.y_level);
    other.raise_to(x_level, y_level);
    sums.merge(other.sums);
  }
  DOTBENCH_HOST_DEVICE bool round(double& cosine) const { return sums.round(cosine); }

 private:
  // 0 where it would not be a normal number.
  DOTBENCH_HOST_DEVICE static double power_of_two(int exponent) {
    return bit_cast<double>(static_cast<std::uint64_t>(larger(exponent + 1023, 0)) << 52U);
  }

  DOTBENCH_HOST_DEVICE void raise_to(int of_x, int of_y) {
    const double x_factor = power_of_two(smaller(x_level - of_x, 0));
    const double y_factor = power_of_two(smaller(y_level - of_y, 0));
    sums.xx *= x_factor * x_factor;
    sums.yy *= y_factor * y_factor;
    sums.xy *= x_factor * y_factor;
    x_level = larger(x_level, of_x);
    y_level = larger(y_level, of_y);
  }
};

template <class T>
using Cosine =
    DotOf<T, std::conditional_t<std::is_same_v<T, double>, ScaledCosineSums, CosineSums>>;

}  // namespace dotbench::detail
