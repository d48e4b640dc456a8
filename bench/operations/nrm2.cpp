// The Euclidean norm: the root of the sum of the squares of x.
#include <fmt/format.h>

#include "dotbench/core/exact_root.hpp"
#include "judge/bound.hpp"
#include "judge/diagnosis/mistakes.hpp"
#include "judge/special_inputs.hpp"
#include "judge/structure.hpp"
#include "model/names.hpp"
#include "operations/bases.hpp"

namespace dotbench::bench {
namespace {

using namespace diagnosis;  // NOLINT(google-build-using-namespace)

// What a norm may spend on scaling a term, and again on its root and scaling back.
constexpr int kRoundings = 4;
constexpr int kTreeLevels = 20;

struct Root : Finish {
  Root() {
    rounds = rescales = true;
    degree = 2;
  }

  long double of(long double sum) const override { return std::sqrt(sum); }
  long double sum_behind(long double root) const override { return root * std::fabs(root); }
  double in_double(double sum) const override { return std::sqrt(sum); }
  float rounded(const ExactSum<float>& sum) const override {
    return detail::round_root_in_place<float>(ExactSum(sum).words);
  }
  double rounded(const ExactSum<double>& sum) const override {
    return detail::round_root_in_place<double>(ExactSum(sum).words);
  }

  long double slope(long double root) const override { return root > 0 ? 1 / root : 1; }
  long double reach(long double root, long double error) const override {
    return std::min(std::sqrt(error),
                    error / (root + std::sqrt(std::max(root * root - error, 0.0L))));
  }
  long double carried(double old_root, long double root) const override {
    return 2 * old_root * slope(root) + 1;
  }

  // A root halves a small relative error. A norm scales its terms, so that none underflows, but a
  // running root that is subnormal is rounded at each of them.
  ErrorShares error(ErrorShares of_sum, const Arithmetic& arithmetic) const override {
    const long double extra = growth(arithmetic.roundoff, kRoundings);
    const long double squares = (1 + of_sum.of_magnitude) * (1 + extra) - 1;
    const long double root = squares < 1 ? squares / (1 + std::sqrt(1 - squares)) : squares;
    const auto products = static_cast<long double>(arithmetic.products);
    return {root * (1 + extra) + extra, 0,
            std::sqrt(products) * arithmetic.lost_per_product + products * arithmetic.underflow};
  }

  // It may rescale its sum at each of them, and at each level of a tree.
  long double error_of_large_terms(int products, long double roundoff) const override {
    return kRoundings * (products + kTreeLevels) * roundoff;
  }

  // A running root errs more than the root of a running sum.
  long double squared_partials(long double /*of_sums*/, long double count,
                               long double sum) const override {
    return count * sum / 2;
  }

  bool shows_exact_sum(double value, double /*exact*/, long double magnitude,
                       const ErrorModel& /*model*/) const override {
    return value > 0 && std::fabs(value * value - magnitude) < 0.5;
  }
};

// To within what a fast square root errs by.
bool is_root_of_an_integer(double value, FloatFormat format) {
  const long double root = std::sqrt(std::round(static_cast<long double>(value) * value));
  return !(std::fabs(value - root) > 1.5 * ulp_of(value, format));
}

double running_hypot(const Products& products) {
  return products.visit([&](const auto& factors) -> double {
    std::decay_t<decltype(*factors.x)> norm = 0;
    for (Index i = 0; i < factors.size; ++i) norm = std::hypot(norm, factors.x[i]);
    return products.unscaled(norm);
  });
}

double rescaling_loop(const Products& products) {
  return products.visit([&](const auto& factors) -> double {
    using Real = std::decay_t<decltype(*factors.x)>;
    Real largest = 0;
    Real squares = 1;
    for (Index i = 0; i < factors.size; ++i) {
      const Real size = std::fabs(factors.x[i]);
      if (size == 0) continue;
      const bool is_larger = size > largest;
      const Real ratio = is_larger ? largest / size : size / largest;
      const Real square = detail::multiply_once(ratio, ratio);
      squares = is_larger ? 1 + detail::multiply_once(squares, square) : squares + square;
      if (is_larger) largest = size;
    }
    return products.unscaled(largest * std::sqrt(squares));
  });
}

std::optional<Fit> squares_overflow(const Comparison& comparison) {
  return fit_overflow(comparison, "the sum of the squares overflows {}, although the norm fits");
}

std::optional<Fit> squares_underflow(const Comparison& comparison) {
  return fit_underflow(comparison, "the squares underflow {}, although the norm fits");
}

struct Nrm2 : SumOfElements {
  Nrm2() {
    name = "nrm2";
    factors = 2;
    has_signed_terms = false;
    revealing_data = {Data::uniform, Data::wide_range};
    largest_integer = 2;  // It may divide by the largest element, which must be exact.
    wrong_finishes = {{"it returns the sum of the squares: take the root",
                       [](double sum, double) { return sum; }}};
    exact_twin = Op::nrm2;
  }

  TermProducts products(int parts, Complex<double> x, Complex<double> /*y*/) const override {
    return {parts, {{0, x.re, x.re}, {0, x.im, x.im}}};
  }

  std::shared_ptr<const Finish> finish(Index /*length*/) const override {
    return std::make_shared<Root>();
  }

  // A running hypot can be exact to a unit only over fewer integers. A kernel that adds squares
  // returns the root of an integer, whichever terms it loses or repeats.
  std::optional<ErrorModel> coarser_model(const Problem& problem, const ErrorModel& model,
                                          const Verdict& failed,
                                          const CallKernel& call) const override {
    if (!failed.is_wrong_on_integers()) return std::nullopt;
    const FloatFormat format = narrower_format(model);
    for (std::size_t i = 0; i < failed.value.size(); ++i) {
      const double root = failed.exact[i];
      const double worst_case = root * root * ulp_of(root, format);  // An ulp for each term.
      if (!(std::fabs(failed.value[i] - root) <= worst_case)) return std::nullopt;
    }
    // The roundings of K terms add up to about sqrt(K) ulps, and one term is 1 / 2K of the root.
    const int fewest_bits = format.precision / 2 + 1 + Finish::kSpareBits;
    const auto is_root = [&](double value) { return is_root_of_an_integer(value, format); };
    for (int bits = format.precision; bits > fewest_bits; --bits) {
      for (const Index pass : {0, 1}) {
        const Values value =
            call(structure_problem(problem, keeping(bits, model, problem.type), pass), {});
        if (!std::all_of(value.begin(), value.end(), is_root))
          return keeping(fewest_bits, model, problem.type);
      }
    }
    return std::nullopt;
  }

  std::vector<SpecialInput> special_inputs(Type type) const override {
    const FloatFormat format = format_of(type);
    const double huge = std::ldexp(1.5, format.greatest_exponent - 8);
    const char* cause = "squares leave the range although the norm does not: scale them first";
    return usual_inputs(
        *this, type,
        {all_of_value("huge", huge, cause),
         all_of_value("tiny", std::ldexp(1.5, format.least_exponent + 2), cause),
         one_among(
             "one-huge", -huge, 1,
             "the scale misses the element of the largest magnitude, whose square overflows")});
  }

  std::vector<Mistake> range_mistakes() const override {
    const char* advice =
        "Divide x by its largest magnitude first, or call BLAS's nrm2, scipy.linalg.norm or "
        "dotbench's nrm2, which scale.";
    return {{"squares_overflow", kChanceForOneOutcome, squares_overflow, advice},
            {"squares_underflow", kChanceForOneOutcome, squares_underflow, advice}};
  }

  std::vector<SummationOrder> orders() const override {
    return {own_order("a running hypot", running_hypot),
            own_order("one loop that rescales at each new largest element", rescaling_loop)};
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::nrm2>() {
  return std::make_unique<Nrm2>();
}

}  // namespace dotbench::bench
