#include "judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "judge/bound.hpp"

namespace dotbench::bench {
namespace {

constexpr int kLargestSmallInteger = 15;  // Its square is exact in every type.
constexpr int kPlantedLargest = 16;
constexpr int kPlantedSmallest = 1;
constexpr Index kPlantedPasses = 2;

// A root is rounded, so a sum of squares leaves these bits free: one unit of it then still shows.
constexpr int kSpareRootBits = 5;

// Every integer up to this is exact in both of the model's formats.
Index exact_integer_limit(const Problem& problem, const ErrorModel& model) {
  const int spare = operation(problem.op).takes_root() ? kSpareRootBits : 0;
  return Index{1} << std::max(narrower_format(model).precision - spare, 0);
}

// The densest, and then the largest, integers whose sum of |xy| stays within that limit.
Recipe integer_recipe(const Problem& problem, const ErrorModel& model) {
  const Index length = extent_of(problem).length;
  // A sum may start and end inside a period, and its ends are dense.
  const Index spare_terms = 2 + 2 * Generator::kDenseEnds;
  const Index most_terms =
      std::max(exact_integer_limit(problem, model) / parts_of(problem.type), spare_terms + 2);
  // A norm may divide by the largest element, which is exact only for a power of two.
  const int largest = operation(problem.op).takes_root() ? 2 : kLargestSmallInteger;
  Recipe recipe;
  recipe.data = Data::small_integers;
  for (int larger = 2; larger <= largest; ++larger) {
    if (length <= most_terms / (larger * larger)) recipe.magnitude = larger;
  }
  if (length <= most_terms) return recipe;
  while ((length >> recipe.period_bits) + spare_terms > most_terms) ++recipe.period_bits;
  recipe.sparse_y = operation(problem.op).elementwise() &&
                    distinct_elements(problem.y.layout) > distinct_elements(problem.x.layout);
  return recipe;
}

// To within what a fast square root errs by.
bool is_root_of_an_integer(double value, FloatFormat format) {
  const long double root = std::sqrt(std::round(static_cast<long double>(value) * value));
  return !(std::fabs(value - root) > 1.5 * ulp_of(value, format));
}

double relative_to(long double error, long double size) {
  return error == 0 ? 0 : static_cast<double>(error / std::fabs(size));
}

void fail(Verdict& verdict, std::string evidence) {
  verdict.kind = Kind::wrong_value;
  verdict.evidence = std::move(evidence);
}

void judge_index(const Problem& problem, Verdict& verdict) {
  if (verdict.value != verdict.exact) return fail(verdict, describe_mismatch(problem, verdict, 0));
  verdict.errors = {0, 0, 0, 0, 0};
}

void judge_sums(const Problem& problem, const Reference& reference, const ErrorModel& model,
                Verdict& verdict) {
  const ErrorBound bound_of(model, problem);
  const FloatFormat format = format_of(natural_scalar(problem.type));
  const bool to_the_bit = model.summation == Summation::correctly_rounded;
  const bool infinities_vary = !to_the_bit && has_complex_products(problem);
  verdict.structure_only = !verdict.exact.empty();
  double worst_ulps = -1;

  for (std::size_t i = 0; i < verdict.exact.size(); ++i) {
    const double value = verdict.value[i];
    const double exact = verdict.exact[i];
    const std::optional<long double> bound = bound_of.of(reference.magnitude[i], exact);
    const bool same = identical(value, exact);
    const long double error = same ? 0 : std::fabs(static_cast<long double>(value) - exact);
    const bool needs_same = to_the_bit || !std::isfinite(exact);
    const bool passed = !bound || (needs_same ? same : error <= *bound) ||
                        (infinities_vary && is_other_complex_infinity(value, exact));
    if (!bound) verdict.kind = Kind::may_overflow;
    if (bound && (needs_same || *bound <= std::fabs(exact))) verdict.structure_only = false;

    const auto ulps = static_cast<double>(error / ulp_of(exact, format));
    if (passed && (ulps <= worst_ulps || std::isnan(worst_ulps))) continue;
    worst_ulps = ulps;
    const long double kahan = reference.kahan[i];
    verdict.errors = {ulps, relative_to(error, exact), relative_to(std::fabs(value - kahan), kahan),
                      bound ? static_cast<double>(*bound) : kNotMeasured,
                      bound ? relative_to(*bound, exact) : kNotMeasured};
    if (passed) continue;
    if (needs_same || !std::isfinite(value))
      return fail(verdict, describe_mismatch(problem, verdict, i));
    return fail(verdict, fmt::format("{}: off by {:.3g}, and rounding explains at most {:.3g}",
                                     describe_mismatch(problem, verdict, i),
                                     static_cast<double>(error), verdict.errors.bound));
  }
}

}  // namespace

std::string describe_mismatch(const Problem& problem, const Verdict& verdict, std::size_t entry) {
  return fmt::format("returned {}{} where the exact answer is {}",
                     format_values({verdict.value[entry]}, problem.op, problem.type),
                     verdict.value.size() > 1 ? fmt::format(" in entry {}", entry) : "",
                     format_values({verdict.exact[entry]}, problem.op, problem.type));
}

Verdict judge_value(const Problem& problem, const Reference& reference, const ErrorModel& model,
                    Values value) {
  if (value.size() != reference.exact.size()) throw std::logic_error("a result of the wrong size");
  Verdict verdict;
  verdict.value = std::move(value);
  verdict.exact = reference.exact;
  if (operation(problem.op).gives_index()) {
    judge_index(problem, verdict);
  } else {
    judge_sums(problem, reference, model, verdict);
  }
  return verdict;
}

Index covering_passes(const Problem& problem, const ErrorModel& model) {
  if (operation(problem.op).gives_index()) return kPlantedPasses;
  return Index{1} << integer_recipe(problem, model).period_bits;
}

Problem structure_problem(const Problem& problem, const ErrorModel& model, Index pass) {
  const Operation& op = operation(problem.op);
  Problem integers = problem;
  integers.x.data = integers.y.data = nullptr;
  if (op.gives_index()) {
    integers.recipe = {Data::planted_extremes};
    integers.recipe.magnitude =
        op.reduction == Reduction::largest ? kPlantedLargest : kPlantedSmallest;
  } else {
    integers.recipe = integer_recipe(problem, model);
  }
  integers.recipe.seed = problem.recipe.seed;
  // Any odd step meets every position in the end. With this one, the first few passes lie far
  // apart.
  constexpr Index kStep = 0x3c6ef373;
  integers.recipe.pass = op.gives_index() ? pass : pass * kStep;
  return integers;
}

// Zero's sign is left to the rounding test. Where strides of zero leave no room for sparse data and
// a sum outgrows the format, it is held to its bound.
Verdict judge_integers(const Problem& integers, const Reference& reference, const ErrorModel& model,
                       Values value) {
  const auto limit = static_cast<long double>(exact_integer_limit(integers, model));
  const bool all_exact = std::all_of(reference.magnitude.begin(), reference.magnitude.end(),
                                     [&](long double magnitude) { return magnitude <= limit; });
  if (!all_exact) return judge_value(integers, reference, model, std::move(value));
  Verdict verdict{Kind::right, "", std::move(value), reference.exact};
  const bool root = operation(integers.op).takes_root();
  for (std::size_t i = 0; i < verdict.value.size(); ++i) {
    const double got = verdict.value[i];
    if (got == verdict.exact[i]) continue;
    if (root && got > 0 && std::fabs(got * got - reference.magnitude[i]) < 0.5) continue;
    verdict.kind = Kind::wrong_on_integers;
    verdict.evidence = describe_mismatch(integers, verdict, i);
    break;
  }
  return verdict;
}

// A kernel that adds squares returns the root of an integer, whichever terms it loses or repeats.
std::optional<ErrorModel> model_of_running_root(const Problem& problem, const ErrorModel& model,
                                                const Verdict& failed,
                                                const std::function<Values(const Problem&)>& call) {
  if (!operation(problem.op).takes_root() || !failed.has_wrong_value()) return std::nullopt;
  const FloatFormat format = narrower_format(model);
  for (std::size_t i = 0; i < failed.value.size(); ++i) {
    const double root = failed.exact[i];
    const double worst_case = root * root * ulp_of(root, format);  // An ulp for each term.
    if (!(std::fabs(failed.value[i] - root) <= worst_case)) return std::nullopt;
  }
  const auto keeping = [&](int bits) {
    ErrorModel coarser = model;
    coarser.lower = {std::min(bits, input_format(model, problem.type).precision), bits};
    return coarser;
  };
  // The roundings of K terms add up to about sqrt(K) ulps, and one term is 1 / 2K of the root.
  const int fewest_bits = format.precision / 2 + 1 + kSpareRootBits;
  const auto is_root = [&](double value) { return is_root_of_an_integer(value, format); };
  for (int bits = format.precision; bits > fewest_bits; --bits) {
    for (const Index pass : {0, 1}) {
      const Values value = call(structure_problem(problem, keeping(bits), pass));
      if (!std::all_of(value.begin(), value.end(), is_root)) return keeping(fewest_bits);
    }
  }
  return std::nullopt;
}

bool has_complex_products(const Problem& problem) {
  return operation(problem.op).summand == Summand::product && parts_of(problem.type) == 2;
}

bool is_other_complex_infinity(double value, double exact) {
  return std::isinf(exact) ? std::isnan(value) : std::isnan(exact) && std::isinf(value);
}

// A product that overflows leaves no bound to judge by, so it needs no such care.
bool is_out_of_range(const Reference& reference, const ErrorModel& model) {
  for (std::size_t entry = 0; entry < reference.magnitude.size(); ++entry) {
    const long double magnitude =
        std::isinf(reference.exact[entry]) ? HUGE_VALL : reference.magnitude[entry];
    if (magnitude > model.greatest_magnitude) return true;
    if (magnitude > 0 && magnitude < model.least_magnitude) return true;
  }
  return false;
}

}  // namespace dotbench::bench
