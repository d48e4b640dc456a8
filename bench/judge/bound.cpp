#include "judge/bound.hpp"

#include <algorithm>
#include <cmath>

#include "model/values.hpp"

namespace dotbench::bench {
namespace {

long double unit_roundoff(FloatFormat format) { return std::ldexp(1.0L, -format.precision); }
long double least_normal(FloatFormat format) { return std::ldexp(1.0L, format.least_exponent); }

// Half the gap between subnormals.
long double underflow_error(FloatFormat format) {
  return least_normal(format) * unit_roundoff(format);
}

long double greatest_finite(FloatFormat format) {
  return std::ldexp(1 - unit_roundoff(format), format.greatest_exponent + 1);
}

// (1 + u)^depth - 1
long double growth(long double u, Index depth) {
  return std::expm1(static_cast<long double>(depth) * std::log1p(u));
}

// The error of the summation as a share of the sum of |xy|.
long double relative_growth(const ErrorModel& model, Index products) {
  const long double u = unit_roundoff(format_of(model.accumulator));
  const long double g = growth(u, model.depth + 1);
  if (model.summation == Summation::compensated) return 4 * u + g * g;
  if (model.summation == Summation::twice_precision) return g * g;
  return growth(u, model.summation == Summation::chain ? model.depth : products);
}

}  // namespace

FloatFormat narrower_format(const ErrorModel& model) {
  const FloatFormat a = format_of(model.accumulator);
  const FloatFormat b = format_of(model.result);
  return {std::min(a.precision, b.precision), std::max(a.least_exponent, b.least_exponent),
          std::min(a.greatest_exponent, b.greatest_exponent)};
}

ErrorBound::ErrorBound(const ErrorModel& model, Type type, Index products)
    : correctly_rounded_(model.summation == Summation::correctly_rounded),
      exact_format_(format_of(natural_scalar(type))),
      growth_(relative_growth(model, products)),
      ceiling_(greatest_finite(narrower_format(model))) {
  const FloatFormat accumulator = format_of(model.accumulator);
  const FloatFormat result = format_of(model.result);
  // A flush can take a product and the sum that it meets. Otherwise only products underflow.
  const long double lost_per_product =
      model.flushes_subnormals ? 2 * std::max(least_normal(accumulator), least_normal(result))
                               : underflow_error(accumulator);
  const long double summation_floor =
      static_cast<long double>(products) * lost_per_product * (1 + growth_);

  // The exact sum is rounded for the comparison, and the variant's sum to its result.
  const long double u = unit_roundoff(result);
  per_magnitude_ = growth_ * (1 + u);
  per_result_ = u + unit_roundoff(exact_format_) * (1 + u);
  floor_ = summation_floor * (1 + u) + underflow_error(result) + 2 * underflow_error(exact_format_);
}

std::optional<long double> ErrorBound::of(long double magnitude, double exact) const {
  if (correctly_rounded_) return ulp_of(exact, exact_format_) / 2.0L;
  if (magnitude == 0) return 0;
  if (magnitude * (1 + growth_) > ceiling_) return std::nullopt;
  return per_magnitude_ * magnitude + per_result_ * std::fabs(exact) + floor_;
}

}  // namespace dotbench::bench
