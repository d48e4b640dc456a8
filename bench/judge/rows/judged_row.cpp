#include "judge/rows/judged_row.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace dotbench::bench {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kChanceOfNoNumber = 1e-3;

}  // namespace

JudgedRow::JudgedRow(const RowFormula& of_formula, const RowPrecision& of_precision, Index row,
                     Values elements, Values weights, Values outputs, const Values& slack)
    : number(row),
      formula(of_formula),
      precision(of_precision),
      x(std::move(elements)),
      y(std::move(weights)),
      values(std::move(outputs)),
      exact(x.size(), kNan),
      terms(x.size(), 0) {
  const RowResult stored{
      formula, precision, 1, length(), Type::f64, x.data(), 0, 1, y.empty() ? nullptr : y.data()};
  right = scale_of_row(stored, 0, OneThread{});
  if (right.has_nan) {
    worst = std::find_if(values.begin(), values.end(), [](double v) { return !std::isnan(v); }) -
            values.begin();
    is_right = worst == length();
    worst %= length();
    most_scale_ = -1;
  }
  const double ceiling = std::ldexp(1.0, precision.result.greatest_exponent);
  double furthest = 0;
  for (Index i = 0; i < length() && right.is_defined(); ++i) {
    const UnscaledOutput output = unscaled_output(stored, 0, i, right.largest);
    const OutputInterval interval(output, right);
    exact[i] = interval.exact;
    terms[i] = formula.exponentiates ? output.value : x[i] * x[i];
    const double lost = slack.empty() ? 0 : slack[i];
    const double nearest = std::isfinite(values[i])
                               ? std::clamp(exact[i], values[i] - lost, values[i] + lost)
                               : values[i];
    const double off = interval.ulps_of(nearest, precision.result);
    const double allowed = interval.most - std::fabs(exact[i]) + lost;
    const double excess =
        std::isfinite(nearest) ? std::fabs(nearest - exact[i]) / allowed : HUGE_VAL;
    if (std::isinf(off) ? is_right || excess > furthest : i == 0 || off > ulps) {
      is_right = !std::isinf(off);
      furthest = excess;
      worst = i;
      ulps = off;
      bound = allowed;
    }

    const double size = output.value < 0 ? -values[i] : values[i];
    const double floor = output.floor + output.slack * right.scale + lost;
    if (std::isnan(size) || (output.value == 0 && std::fabs(size) > floor)) most_scale_ = -1;
    if (std::isnan(size) || output.value == 0) continue;
    const double factor = 1 + row_bound::share_of(output.error);
    const double part = std::fabs(output.value);
    least_scale_ = std::max(least_scale_, (std::min(size, ceiling) - floor) / part / factor);
    most_scale_ = std::min(most_scale_, (size + floor) / part * factor);
  }
}

bool JudgedRow::is_finite() const {
  return std::all_of(values.begin(), values.end(), [](double v) { return std::isfinite(v); });
}

bool JudgedRow::is_all_zeros() const {
  return std::all_of(values.begin(), values.end(), [](double v) { return v == 0; });
}

RowFit JudgedRow::fits_scale(double scale) const {
  if (!right.is_defined()) return is_right ? RowFit(1) : std::nullopt;
  if (!std::isfinite(scale)) return is_finite() ? std::nullopt : RowFit(kChanceOfNoNumber);
  const double factor = 1 + row_bound::share_of(right.error);
  const double least = least_scale_ / factor;
  const double most = most_scale_ * factor;
  if (scale < least || scale > most) return std::nullopt;
  return is_right ? 1 : std::min((most - least) / std::fabs(scale - right.scale), 1.0);
}

std::optional<double> JudgedRow::implied_sum() const {
  const double scale = (least_scale_ + most_scale_) / 2;
  if (!(least_scale_ > 0) || !fits_scale(scale) || !is_finite()) return std::nullopt;
  return (1 / (formula.exponentiates ? scale : scale * scale) - formula.eps) * formula.divisor;
}

std::string JudgedRow::describe_worst() const {
  const int digits = precision.result.precision > format_of(Type::f32).precision ? 17 : 9;
  const std::string text =
      fmt::format("{:.{}g} in row {}, column {}, where the exact answer is {:.{}g}", values[worst],
                  digits, number, worst, exact[worst], digits);
  const double error = std::fabs(values[worst] - exact[worst]);
  if (!std::isfinite(error)) return text;
  return fmt::format("{}: off by {:.3g}, and rounding explains at most {:.3g}", text, error, bound);
}

}  // namespace dotbench::bench
