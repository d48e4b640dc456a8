// The variance: the squared deviations from the mean, over n - ddof. An honest kernel may make two
// passes, or follow Welford or Chan.
#include <fmt/format.h>

#include <utility>

#include "judge/special_inputs.hpp"
#include "judge/statistics/simulation.hpp"
#include "operations/bases.hpp"

namespace dotbench::bench {
namespace {

using namespace diagnosis;  // NOLINT(google-build-using-namespace)

enum Sum : std::uint8_t { kSum, kSquares };

double divisor(Count count) { return static_cast<double>(count.terms - count.ddof); }

double two_passes(const Values& x, const Values& /*y*/, Count count, const Simulator& in) {
  const double mean = in.rounded(in.sum(x) / static_cast<double>(count.terms));
  const Values deviations = in.each(x, [&](std::size_t i) { return x[i] - mean; });
  return in.rounded(in.dot(deviations, deviations) / divisor(count));
}

double mean_square(const Values& x, const Values& /*y*/, Count count, const Simulator& in) {
  return in.rounded(in.dot(x, x) / static_cast<double>(count.terms));
}

double one_pass(const Values& x, const Values& y, Count count, const Simulator& in) {
  const auto n = static_cast<double>(count.terms);
  const double mean = in.rounded(in.sum(x) / n);
  return in.rounded(in.rounded(mean_square(x, y, count, in) - in.rounded(mean * mean)) *
                    (n / divisor(count)));
}

double welford(const Values& x, const Values& /*y*/, Count count, const Simulator& in) {
  double mean = 0;
  double squares = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double deviation = in.rounded(x[i] - mean);
    mean = in.rounded(mean + in.rounded(deviation / static_cast<double>(i + 1)));
    squares = in.rounded(squares + in.rounded(deviation * in.rounded(x[i] - mean)));
  }
  return in.rounded(squares / divisor(count));
}

std::optional<Fit> one_pass_variance(const Comparison& comparison) {
  return fit_cancellation(comparison, one_pass, mean_square,
                          "the mean of the squares less the square of the mean gives such a value: "
                          "the two cancel, and leave their rounding errors");
}

std::optional<Fit> wrong_ddof(const Comparison& comparison) {
  Computation wrong(comparison.problem());
  const Index asked = std::exchange(wrong.problem.ddof, wrong.problem.ddof == 0 ? 1 : 0);
  if (extent_of(wrong.problem).length <= wrong.problem.ddof) return std::nullopt;
  return comparison.fit(
      wrong, fmt::format("this is the variance with ddof = {}, not {}", wrong.problem.ddof, asked));
}

// Each unused lane loads a zero, which lies a whole mean from the mean.
std::optional<Fit> padding_counted(const Comparison& comparison) {
  const Index n = extent_of(comparison.problem()).length;
  std::optional<Fit> best;
  Computation wrong(comparison.problem());
  for (Index lanes = 4; lanes <= 8192 || lanes < 2 * n; lanes *= 2) {
    if (std::exchange(wrong.padding, (lanes - n % lanes) % lanes) == wrong.padding) continue;
    for (const Index counted : {n, n + wrong.padding}) {
      wrong.finished_as = counted;
      if (!comparison.may_fit(comparison.worst, wrong.products(comparison.worst)->estimate()))
        continue;
      const std::string detail = fmt::format(
          "the {} unused lanes of a last block of {} counted as zeros", wrong.padding, lanes);
      keep_better(best, comparison.fit(wrong, detail, 4));
    }
  }
  return best;
}

struct Var : Statistic {
  Var() {
    name = "var";
    takes_ddof = true;
    has_signed_terms = false;
    formula = two_passes;
  }

  TermProducts products(int /*parts*/, Complex<double> x, Complex<double> /*y*/) const override {
    return {2, {{kSum, x.re, 1}, {kSquares, x.re, x.re}}};
  }

  Ratio finished(const ExactSums& sums, Count count) const override {
    const Unrounded n = count.terms;
    return {n * sums[kSquares] - sums[kSum] * sums[kSum], n * divisor(count)};
  }

  // An error in each deviation, as from Welford's running mean, counts against the mean's size
  // once. An error in a mean that all of them share counts twice. (Chan, Golub and LeVeque, 1983)
  long double radius(const SumSizes& sums, long double value, Count count,
                     const Roundings& of) const override {
    const long double squares = sums.value[kSquares] / divisor(count);
    const long double own = of.of_sums + of.of_steps;
    const long double of_each = of.of_inputs + (of.is_textbook ? 2 * of.of_sums : 0);
    const long double of_mean = of.of_inputs + (of.is_textbook ? own : 0);
    return own * value + of_each * std::sqrt(std::max(value, 0.0L) * squares) +
           of_mean * of_mean * squares;
  }

  long double slack_on_integers(const SumSizes& /*sums*/, Count count) const override {
    return 0.4L / divisor(count);
  }

  // Where partial results merge, an infinite mean gives an infinite distance between them.
  bool allows_instead(const Problem& /*problem*/, double value, double exact) const override {
    return std::isnan(exact) && std::isinf(value);
  }

  std::vector<SpecialInput> special_inputs(Type type) const override {
    return usual_inputs(
        *this, type,
        {far_from_zero("far-from-zero", type,
                       "it cancels where the mean is large, as the mean of the squares less the "
                       "square of the mean does: subtract the mean first, or follow Welford")});
  }

  std::vector<OtherAnswer> own_answers(long double value, Count count) const override {
    const long double squares = value * divisor(count);
    return {{"the standard deviation of x", std::sqrt(squares / count.terms)},
            {"the standard deviation of x with ddof = 1", std::sqrt(squares / (count.terms - 1))},
            {"the sum of the squared deviations of x", squares}};
  }

  std::vector<Mistake> mistakes() const override {
    return {{"one_pass_variance", kChanceForOneOutcome, one_pass_variance,
             "Subtract the mean before you square, or use Welford's method. dotbench's var is "
             "accurate in one pass."},
            {"wrong_count", kChanceForOneOutcome, wrong_ddof,
             "NumPy divides by n, and PyTorch and pandas by n - 1. Pass --ddof, or ddof in Python, "
             "to say which you mean."},
            {"padding_counted", kChanceForOneOutcome, padding_counted,
             "Mask the lanes past the end again after subtracting the mean, as with "
             "tl.where(i < n, x - mean, 0)."}};
  }

  std::vector<SummationOrder> orders() const override {
    return {own_order("Welford's method in one loop", [](const Products& products) {
      return simulate(products, welford, {{}, products.real_type()});
    })};
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::var>() {
  return std::make_unique<Var>();
}

}  // namespace dotbench::bench
