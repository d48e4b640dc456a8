#include "judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "cases/operation.hpp"
#include "judge/bound.hpp"

namespace dotbench::bench {
namespace {

constexpr int kLargestSmallInteger = 15;  // Its square is exact in every type.
constexpr int kPlantedLargest = 16;
constexpr int kPlantedSmallest = 1;
constexpr Index kPlantedPasses = 2;

Index products_per_sum(const Problem& problem) {
  return extent_of(problem).length * parts_of(problem.type);
}

// Every integer up to this is exact in both of the promised formats.
Index exact_integer_limit(const Promise& promise) {
  return Index{1} << narrower_format(promise).precision;
}

// The densest, and then the largest, integers whose sum of |xy| stays within that limit.
Recipe integer_recipe(const Problem& problem, const Promise& promise) {
  const Index length = extent_of(problem).length;
  const Index most_terms = exact_integer_limit(promise) / parts_of(problem.type);
  Recipe recipe;
  recipe.data = Data::small_integers;
  for (int larger = 2; larger <= kLargestSmallInteger; ++larger) {
    if (length <= most_terms / (larger * larger)) recipe.magnitude = larger;
  }
  if (length <= most_terms) return recipe;
  // A sum may start and end inside a period, and its ends are dense.
  const Index spare_terms = 2 + 2 * Generator::kDenseEnds;
  while ((length >> recipe.period_bits) + spare_terms > most_terms) ++recipe.period_bits;
  recipe.sparse_y = operation(problem.op).elementwise &&
                    distinct_elements(problem.y.layout) > distinct_elements(problem.x.layout);
  return recipe;
}

double relative_to(long double error, long double size) {
  return error == 0 ? 0 : static_cast<double>(error / std::fabs(size));
}

// Names the entry where there are several.
std::string mismatch(const Problem& problem, const Verdict& verdict) {
  const auto entry = static_cast<std::size_t>(verdict.entry);
  return fmt::format("returned {}{} where the exact answer is {}",
                     format_values({verdict.value[entry]}, problem.op, problem.type),
                     verdict.value.size() > 1 ? fmt::format(" in entry {}", entry) : "",
                     format_values({verdict.exact[entry]}, problem.op, problem.type));
}

void fail(Verdict& verdict, std::string reason) {
  verdict.passed = false;
  verdict.reason = std::move(reason);
}

void judge_index(const Problem& problem, Verdict& verdict) {
  if (verdict.value != verdict.exact) return fail(verdict, mismatch(problem, verdict));
  verdict.errors = {0, 0, 0, 0, 0};
}

void judge_sums(const Problem& problem, const Reference& reference, const Promise& promise,
                Verdict& verdict) {
  const ErrorBound bound_of(promise, problem.type, products_per_sum(problem));
  const FloatFormat format = format_of(natural_scalar(problem.type));
  const bool to_the_bit = promise.summation == Summation::correctly_rounded;
  verdict.structure_only = !verdict.exact.empty();
  double worst_ulps = -1;

  for (std::size_t i = 0; i < verdict.exact.size(); ++i) {
    const double value = verdict.value[i];
    const double exact = verdict.exact[i];
    const std::optional<long double> bound = bound_of.of(reference.magnitude[i], exact);
    const bool same = identical(value, exact);
    const long double error = same ? 0 : std::fabs(static_cast<long double>(value) - exact);
    const bool needs_same = to_the_bit || !std::isfinite(exact);
    const bool passed = !bound || (needs_same ? same : error <= *bound);
    if (!bound) verdict.reason = "the sum of |xy| can overflow, so only the structure was checked";
    if (bound && (needs_same || *bound <= std::fabs(exact))) verdict.structure_only = false;

    const auto ulps = static_cast<double>(error / ulp_of(exact, format));
    if (passed && (ulps <= worst_ulps || std::isnan(worst_ulps))) continue;
    worst_ulps = ulps;
    verdict.entry = static_cast<Index>(i);
    const long double kahan = reference.kahan[i];
    verdict.errors = {ulps, relative_to(error, exact), relative_to(std::fabs(value - kahan), kahan),
                      bound ? static_cast<double>(*bound) : kNotMeasured,
                      bound ? relative_to(*bound, exact) : kNotMeasured};
    if (passed) continue;
    if (needs_same || !std::isfinite(value)) return fail(verdict, mismatch(problem, verdict));
    return fail(verdict, fmt::format("{}: off by {:.3g}, and rounding explains at most {:.3g}",
                                     mismatch(problem, verdict), static_cast<double>(error),
                                     verdict.errors.bound));
  }
}

// Zero's sign is left to the rounding test. Where strides of zero leave no room for sparse data and
// a sum outgrows the format, it is held to its bound.
Verdict judge_integers(const Problem& integers, const Reference& reference, const Promise& promise,
                       Values value) {
  const auto limit = static_cast<long double>(exact_integer_limit(promise));
  const bool all_exact = std::all_of(reference.magnitude.begin(), reference.magnitude.end(),
                                     [&](long double magnitude) { return magnitude <= limit; });
  if (!all_exact) return judge_value(integers, reference, promise, std::move(value));
  Verdict verdict;
  verdict.value = std::move(value);
  verdict.exact = reference.exact;
  const auto wrong =
      std::mismatch(verdict.value.begin(), verdict.value.end(), verdict.exact.begin());
  if (wrong.first == verdict.value.end()) return verdict;
  verdict.entry = wrong.first - verdict.value.begin();
  fail(verdict, mismatch(integers, verdict));
  return verdict;
}

Verdict with_side_effects(Verdict verdict, const Outcome& outcome) {
  verdict.path = outcome.path;
  if (verdict.passed && outcome.overran) fail(verdict, "wrote past the end of the result");
  return verdict;
}

}  // namespace

Verdict judge_value(const Problem& problem, const Reference& reference, const Promise& promise,
                    Values value) {
  if (value.size() != reference.exact.size()) throw std::logic_error("a result of the wrong size");
  Verdict verdict;
  verdict.value = std::move(value);
  verdict.exact = reference.exact;
  if (operation(problem.op).gives_index()) {
    judge_index(problem, verdict);
  } else {
    judge_sums(problem, reference, promise, verdict);
  }
  return verdict;
}

Verdict judge_rounding(Stage& stage, const Kernel& kernel, const Problem& problem,
                       const Reference& reference) {
  Outcome outcome = stage.run(kernel);
  return with_side_effects(
      judge_value(problem, reference, kernel.promise, std::move(outcome.value)), outcome);
}

Index covering_passes(const Problem& problem, const Promise& promise) {
  if (operation(problem.op).gives_index()) return kPlantedPasses;
  return Index{1} << integer_recipe(problem, promise).period_bits;
}

Problem structure_problem(const Problem& problem, const Promise& promise, Index pass) {
  const Operation& op = operation(problem.op);
  Problem integers = problem;
  integers.x.data = integers.y.data = nullptr;
  if (op.gives_index()) {
    integers.recipe = {Data::planted_extremes};
    integers.recipe.magnitude =
        op.reduction == Reduction::largest ? kPlantedLargest : kPlantedSmallest;
  } else {
    integers.recipe = integer_recipe(problem, promise);
  }
  integers.recipe.seed = problem.recipe.seed;
  integers.recipe.pass = pass;
  return integers;
}

Verdict judge_structure_pass(Stage& stage, const Kernel& kernel, const Problem& integers,
                             const Reference& reference) {
  Verdict verdict;
  for (const char* call : {"", "a second call "}) {
    Outcome outcome = stage.run(kernel);
    verdict = with_side_effects(
        judge_integers(integers, reference, kernel.promise, std::move(outcome.value)), outcome);
    if (verdict.passed) continue;
    verdict.reason =
        fmt::format("on small integers, where nothing rounds, {}{}", call, verdict.reason);
    break;
  }
  return verdict;
}

Verdict judge_structure(Stage& stage, const Kernel& kernel, const Problem& problem,
                        Index most_passes, References& references) {
  Verdict verdict;
  const Index passes = std::min(most_passes, covering_passes(problem, kernel.promise));
  for (Index pass = 0; pass < passes && verdict.passed; ++pass) {
    const Problem integers = structure_problem(problem, kernel.promise, pass);
    stage.load(integers);
    verdict = judge_structure_pass(stage, kernel, integers, *references.of(integers));
  }
  return verdict;
}

}  // namespace dotbench::bench
