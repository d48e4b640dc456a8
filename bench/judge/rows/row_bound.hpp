// The interval that holds each honest output of a row that is reduced and then rescaled. Such a
// result is as large as its input, so the device that holds it judges it, with this code.
//
// An output is its numerator, times its weight, times the scale of its row. The bound counts the
// roundings of each. It depends on the data: a term of zero adds no error, and neither does a
// product with a power of two. So it is narrow on inputs/marked_rows.hpp, whatever the width.
//
// Sums must be kept in float or wider. Any other step may round to the inputs' type, as JAX does.
// Each exp, root and division may err as CUDA's programming guide allows its fast form.
#pragma once

#include <cmath>
#include <cstdint>

#include "model/elements.hpp"

namespace dotbench::bench {

struct RowFormula {
  // If so, a term is exp(x - max), and is also the numerator. If not, it is the square of the
  // numerator x.
  bool exponentiates = false;
  // The scale is 1 / (sum / divisor + eps), or its root where the terms are squares.
  double divisor = 1;
  double eps = 0;
  // How often a kernel may round to the inputs' type, before the root and from there to the scale.
  int roundings_of_sum = 1;
  int roundings_of_scale = 1;

  DOTBENCH_HOST_DEVICE double scale_for(double sum) const {
    const double mean = sum / divisor + eps;
    return 1 / (exponentiates ? mean : std::sqrt(mean));
  }
};

struct RowPrecision {
  FloatFormat steps = {};  // The inputs' format.
  FloatFormat result = {};
  double roundoff = 0;       // Of the sums, and of all else that is done in their format.
  double underflow = 0;      // Of one step.
  double input_share = 0;    // A kernel may see an element that is off by this share of it,
  double input_floor = 0;    // and by this.
  double lost_squares = 0;   // To underflow, from their mean. Only a declared narrow sum may.
  bool in_any_order = true;  // If not, a sum may err only as good orders of addition do.
};

// Where the numbers lie. The result is dense.
struct RowResult {
  RowFormula formula;
  RowPrecision precision;
  Index rows = 0;
  Index length = 0;
  Type type = Type::f32;
  const void* x = nullptr;
  Index ldx = 0;
  Index incx = 1;
  const void* y = nullptr;  // Null if there are no weights.
  Index incy = 1;
  Type result_type = Type::f32;
  const void* values = nullptr;

  DOTBENCH_HOST_DEVICE double element(Index row, Index column) const {
    return load_part(type, x, row * ldx + column * incx);
  }
};

struct RowScale {
  double largest = 0;
  double sum = 0;
  double scale = 0;
  double error = 0;  // Of the scale's logarithm.
  bool has_nan = false;

  // If not, libraries differ, as they do on a row that is all masked.
  DOTBENCH_HOST_DEVICE bool is_defined() const { return scale > 0 && scale < HUGE_VAL; }
};

// An output before it is scaled.
struct UnscaledOutput {
  double value = 0;
  double error = 0;  // Of its logarithm.
  double slack = 0;  // From inputs that are not known exactly.
  double floor = 0;  // From underflow, which is not scaled.
};

namespace row_bound {

DOTBENCH_HOST_DEVICE inline double larger(double a, double b) { return a > b ? a : b; }

DOTBENCH_HOST_DEVICE inline double two_to(int exponent) {
  return detail::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52U);
}

// The greatest power of two that is at most its size.
DOTBENCH_HOST_DEVICE inline double binade_of(double value) {
  return detail::bit_cast<double>(detail::bit_cast<std::uint64_t>(value) &
                                  detail::Format<double>::kInfinity);
}

// To nearest, with no limit on the range.
DOTBENCH_HOST_DEVICE inline double rounded(double value, int precision) {
  const auto bits = detail::bit_cast<std::uint64_t>(value);
  const std::uint64_t last = std::uint64_t{1} << (53 - precision);
  return detail::bit_cast<double>((bits + last / 2 - ((bits & last) == 0 ? 1 : 0)) & ~(last - 1));
}

// At least exp(error) - 1.
DOTBENCH_HOST_DEVICE inline double share_of(double error) {
  return error < 1 ? error * (1 + error) : std::exp(error);
}

DOTBENCH_HOST_DEVICE inline double exponential(double gap) {
  return gap < -746 ? 0 : std::exp(gap);
}

// __expf errs by 2 + 1.173 |gap| ulps. A kernel may also scale x and the maximum to base 2 before
// it subtracts them, or add the logarithm of the sum to the maximum.
DOTBENCH_HOST_DEVICE inline double error_of_exponential(const RowPrecision& precision, double gap,
                                                        double largest) {
  const double sizes = 2 * std::fabs(largest) - gap;
  return precision.roundoff * (8 - 5 * gap + sizes) + precision.input_share * sizes +
         2 * precision.input_floor;
}

}  // namespace row_bound

// The threads that share a row. On the host there is one.
struct OneThread {
  static Index first() { return 0; }
  static Index step() { return 1; }
  static double sum(double own) { return own; }
  static double largest(double own) { return own; }
};

template <class Threads>
DOTBENCH_HOST_DEVICE RowScale scale_of_row(const RowResult& result, Index row,
                                           const Threads& threads) {
  using row_bound::larger;
  using row_bound::rounded;
  const RowFormula& formula = result.formula;
  const RowPrecision& precision = result.precision;
  const int bits = precision.steps.precision;
  const bool has_narrow_steps = bits < format_of(Type::f32).precision;

  RowScale found;
  double largest = -HUGE_VAL;
  double nans = 0;
  for (Index i = threads.first(); i < result.length; i += threads.step()) {
    const double x = result.element(row, i);
    largest = larger(x, largest);
    nans += x != x ? 1 : 0;
  }
  found.has_nan = threads.sum(nans) > 0;
  found.largest = largest = threads.largest(largest);
  if (found.has_nan || !(std::fabs(largest) < HUGE_VAL)) return found;

  double sum = 0;
  double terms = 0;
  double error = 0;
  // How the sum moves if each gap, each term or both are rounded to 16 bits. These mostly cancel,
  // so they are carried out, where a worst case would hide real faults.
  double by_gaps = 0;
  double by_terms = 0;
  double by_both = 0;
  for (Index i = threads.first(); i < result.length; i += threads.step()) {
    const double x = result.element(row, i);
    const double gap = x - largest;
    const double term = formula.exponentiates ? row_bound::exponential(gap) : x * x;
    if (term == 0) continue;
    sum += term;
    terms += 1;
    if (has_narrow_steps) by_terms += rounded(term, bits) - term;
    if (!formula.exponentiates) {
      const double slack = precision.input_share * std::fabs(x) + precision.input_floor;
      error += precision.roundoff * term + slack * (2 * std::fabs(x) + slack);
      continue;
    }
    error += term * row_bound::error_of_exponential(precision, gap, largest) +
             (term < precision.underflow ? term : precision.underflow);
    if (!has_narrow_steps) continue;
    const double shift = rounded(gap, bits) - gap;
    const double shifted = term * (1 + shift * (1 + shift * (0.5 + shift * (1.0 / 6))));
    by_gaps += shifted - term;
    by_both += rounded(shifted, bits) - term;
  }
  found.sum = sum = threads.sum(sum);
  found.scale = formula.scale_for(sum);
  terms = threads.sum(terms);
  error = threads.sum(error) +
          larger(std::fabs(threads.sum(by_terms)),
                 larger(std::fabs(threads.sum(by_gaps)), std::fabs(threads.sum(by_both))));

  // An online softmax may rescale its sum at each term, with an exp and a product.
  double depth = formula.exponentiates ? 6 * terms : terms;
  const double good_depth = 32 + larger(4 * std::sqrt(terms), terms / 16);
  if (!precision.in_any_order && good_depth < depth) depth = good_depth;
  const double step = row_bound::two_to(-bits);
  const double mean = sum / formula.divisor + formula.eps;
  const double of_mean = (error / formula.divisor + precision.lost_squares) / mean +
                         precision.roundoff * (depth + 8) + step * formula.roundings_of_sum;
  // Dividing may also be done by subtracting a logarithm.
  found.error =
      (formula.exponentiates ? of_mean + 8 * precision.roundoff * std::log(sum) : of_mean / 2) +
      12 * precision.roundoff + step * formula.roundings_of_scale;
  return found;
}

DOTBENCH_HOST_DEVICE inline UnscaledOutput unscaled_output(const RowResult& result, Index row,
                                                           Index column, double largest) {
  const RowPrecision& precision = result.precision;
  const double step = row_bound::two_to(-precision.steps.precision);
  const auto rounding_by = [step](double factor) {
    return std::fabs(factor) == row_bound::binade_of(factor) ? 0 : step;
  };
  UnscaledOutput output{result.element(row, column), 0, 0, 2 * precision.underflow};
  if (result.formula.exponentiates) {
    const double gap = output.value - largest;
    output.value = row_bound::exponential(gap);
    if (output.value == 0) return output;
    output.error =
        row_bound::error_of_exponential(precision, gap, largest) + (gap < 0 ? 2 * step : 0);
    if (precision.steps.precision < format_of(Type::f32).precision)
      output.error += std::fabs(row_bound::rounded(gap, precision.steps.precision) - gap);
    return output;
  }
  const double x = output.value;
  const double weight =
      result.y != nullptr ? load_part(result.type, result.y, column * result.incy) : 1;
  output.value = x * weight;
  output.error = rounding_by(x) + rounding_by(weight) + 2 * precision.input_share;
  output.slack = precision.input_floor * (std::fabs(x) + std::fabs(weight) + precision.input_floor);
  output.floor += precision.underflow * std::fabs(weight);
  return output;
}

// Of the sizes of an output's honest values. `least` may be negative.
struct OutputInterval {
  double exact = 0;
  double least = 0;
  double most = 0;

  DOTBENCH_HOST_DEVICE OutputInterval(const UnscaledOutput& output, const RowScale& row)
      : exact(output.value * row.scale) {
    const double factor = 1 + row_bound::share_of(output.error + row.error);
    const double floor = output.floor + output.slack * row.scale;
    least = std::fabs(exact) / factor - floor;
    most = exact == 0 ? floor : std::fabs(exact) * factor + floor;
  }

  // How many ulps of the format a value is off, or infinity if it is wrong.
  DOTBENCH_HOST_DEVICE double ulps_of(double value, FloatFormat format) const {
    const double size = exact < 0 ? -value : value;
    if (size == HUGE_VAL && most / 2 >= row_bound::two_to(format.greatest_exponent) *
                                            (1 - row_bound::two_to(-format.precision))) {
      return 0;
    }
    if (!(size >= least && size <= most)) return HUGE_VAL;
    const double least_normal = row_bound::two_to(format.least_exponent);
    const double binade = row_bound::larger(row_bound::binade_of(exact), least_normal);
    // What is flushed to zero would otherwise count as millions.
    if (value == 0 && std::fabs(exact) < least_normal) return 0;
    return std::fabs(value - exact) / binade * row_bound::two_to(format.precision - 1);
  }
};

// The row whose worst output is the most ulps off, or the first that is wrong. The greater of two
// `key`s is the worse.
struct WorstRow {
  static constexpr Index kMostRows = Index{1} << 32;
  std::uint64_t key = 0;

  DOTBENCH_HOST_DEVICE static WorstRow of(Index row, double ulps) {
    return {std::uint64_t{detail::bit_cast<std::uint32_t>(static_cast<float>(ulps))} << 32U |
            static_cast<std::uint32_t>(~row)};
  }
  Index row() const { return static_cast<std::uint32_t>(~key); }
  bool is_wrong() const { return key >> 32U == detail::Format<float>::kInfinity; }
};

template <class Threads>
DOTBENCH_HOST_DEVICE WorstRow judge_row(const RowResult& result, Index row,
                                        const Threads& threads) {
  const RowScale scale = scale_of_row(result, row, threads);
  double worst = 0;
  for (Index i = threads.first(); i < result.length; i += threads.step()) {
    const double value = load_part(result.result_type, result.values, row * result.length + i);
    if (scale.has_nan && value == value) worst = HUGE_VAL;
    if (!scale.is_defined()) continue;
    const OutputInterval interval(unscaled_output(result, row, i, scale.largest), scale);
    worst = row_bound::larger(worst, interval.ulps_of(value, result.precision.result));
  }
  return WorstRow::of(row, threads.largest(worst));
}

}  // namespace dotbench::bench
