#include "judge/bound.hpp"

#include <algorithm>
#include <cmath>

#include "judge/reference.hpp"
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

// The error of the summation as a share of the sum of |xy|.
long double relative_growth(const ErrorModel& model, Index products) {
  const long double u = accumulator_roundoff(model);
  const long double g = growth(u, model.depth + 1);
  if (model.summation == Summation::compensated) return 4 * u + g * g;
  if (model.summation == Summation::twice_precision) return g * g;
  return growth(u, model.summation == Summation::chain ? model.depth : products);
}

// So few bits suggest a narrow type, whose range goes with them.
FloatFormat cut_to(int bits, FloatFormat whole) {
  if (bits >= whole.precision) return whole;
  for (const Type narrow : {Type::bf16, Type::f16, Type::f32}) {
    const FloatFormat format = format_of(narrow);
    if (bits <= format.precision) return {bits, format.least_exponent, format.greatest_exponent};
  }
  return {bits, whole.least_exponent, whole.greatest_exponent};
}

FloatFormat accumulator_format(const ErrorModel& model) {
  const FloatFormat whole = format_of(model.accumulator);
  return model.lower ? cut_to(model.lower->accumulator_bits, whole) : whole;
}

}  // namespace

FloatFormat input_format(const ErrorModel& model, Type type) {
  return model.lower ? cut_to(model.lower->input_bits, format_of(type)) : format_of(type);
}

long double accumulator_roundoff(const ErrorModel& model) {
  const FloatFormat format = accumulator_format(model);
  return unit_roundoff(format) *
         (format.precision < format_of(model.accumulator).precision ? 2 : 1);
}

long double input_error(const ErrorModel& model) {
  return model.lower ? growth(std::ldexp(1.0L, 1 - model.lower->input_bits), 2) : 0;
}

FloatFormat narrower_format(const ErrorModel& model) {
  const FloatFormat a = accumulator_format(model);
  const FloatFormat b = format_of(model.result);
  return {std::min(a.precision, b.precision), std::max(a.least_exponent, b.least_exponent),
          std::min(a.greatest_exponent, b.greatest_exponent)};
}

ErrorModel keeping(int bits, ErrorModel model, Type type) {
  model.lower = {std::min(bits, input_format(model, type).precision), bits};
  return model;
}

ErrorBound::ErrorBound(const ErrorModel& model, const Problem& problem, Index products)
    : correctly_rounded_(model.summation == Summation::correctly_rounded),
      finish_(finish_of(problem)),
      exact_format_(format_of(natural_scalar(problem.type))),
      ceiling_(greatest_finite(narrower_format(model))),
      ceiling_of_sum_(finish_->rescales ? HUGE_VALL : greatest_finite(accumulator_format(model))) {
  const FloatFormat accumulator = accumulator_format(model);
  const FloatFormat result = format_of(model.result);
  // A flush can take a product and the sum that it meets. Otherwise only products underflow.
  const long double lost_per_product =
      model.flushes_subnormals ? 2 * std::max(least_normal(accumulator), least_normal(result))
                               : underflow_error(accumulator);
  const long double u = unit_roundoff(result);
  const long double of_sum =
      relative_growth(model, products) * (1 + input_error(model)) + input_error(model);
  const ErrorShares error = finish_->error(
      {of_sum, 0, static_cast<long double>(products) * lost_per_product * (1 + of_sum)},
      {products, model.summation == Summation::any_order, accumulator_roundoff(model), u,
       lost_per_product, underflow_error(accumulator)});

  // The exact sum is rounded for the comparison, and the variant's sum to its result.
  growth_ = error.of_magnitude;
  per_magnitude_ = growth_ * (1 + u);
  per_result_ = u + (unit_roundoff(exact_format_) + error.of_result) * (1 + u);
  floor_ = error.floor * (1 + u) + underflow_error(result) + 2 * underflow_error(exact_format_);
}

std::optional<long double> ErrorBound::of(long double magnitude, double exact) const {
  if (correctly_rounded_) return ulp_of(exact, exact_format_) / 2.0L;
  if (magnitude == 0) return 0;
  if (magnitude * (1 + growth_) > ceiling_of_sum_) return std::nullopt;
  magnitude = finish_->of(magnitude);
  if (magnitude * (1 + growth_) > ceiling_) return std::nullopt;
  return per_magnitude_ * magnitude + per_result_ * std::fabs(exact) + floor_;
}

EntryBounds::EntryBounds(const ErrorModel& model, const Problem& problem)
    : extent_(extent_of(problem)), lengths_(extent_.lengths()) {
  const int per_term = operation(problem.op).products_per_term(parts_of(problem.type));
  for (const Index length : lengths_) by_length_.emplace_back(model, problem, length * per_term);
}

const ErrorBound& EntryBounds::operator[](Index entry) const {
  return by_length_[std::lower_bound(lengths_.begin(), lengths_.end(), extent_.length_of(entry)) -
                    lengths_.begin()];
}

Bounds JudgedOperation::bounds(const Problem& problem, const ErrorModel& model) const {
  return [each = EntryBounds(model, problem)](const Reference& reference, Index entry) {
    return each[entry].of(reference.magnitude[entry], reference.exact[entry]);
  };
}

}  // namespace dotbench::bench
