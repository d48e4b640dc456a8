#include "judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "judge/bound.hpp"

namespace dotbench::bench {
namespace {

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
  const JudgedOperation& op = judged(problem.op);
  verdict.structure_only = !verdict.exact.empty();
  double worst_ulps = -1;

  for (std::size_t i = 0; i < verdict.exact.size(); ++i) {
    const double value = verdict.value[i];
    const double exact = verdict.exact[i];
    const std::optional<long double> bound = bound_of.of(reference.magnitude[i], exact);
    const bool same = identical(value, exact);
    const long double error = same ? 0 : std::fabs(static_cast<long double>(value) - exact);
    const bool needs_same = to_the_bit || !std::isfinite(exact);
    const bool passed =
        !bound || (needs_same ? same : error <= *bound) ||
        (!to_the_bit && !std::isfinite(exact) && op.allows_instead(problem, value, exact));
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
  if (operation(problem.op).gives_index) {
    judge_index(problem, verdict);
  } else {
    judge_sums(problem, reference, model, verdict);
  }
  return verdict;
}

Index exact_integer_limit(const Problem& problem, const ErrorModel& model) {
  const int spare = finish_of(problem)->spare_bits(model);
  return Index{1} << std::max(narrower_format(model).precision - spare, 0);
}

Problem structure_problem(const Problem& problem, const ErrorModel& model, Index pass) {
  Problem integers = problem;
  integers.x.data = integers.y.data = nullptr;
  integers.recipe = judged(problem.op).structure_recipe(problem, model, pass);
  integers.recipe.seed = problem.recipe.seed;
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
  const auto finish = finish_of(integers);
  for (std::size_t i = 0; i < verdict.value.size(); ++i) {
    const double got = verdict.value[i];
    if (got == verdict.exact[i]) continue;
    if (finish->rounds &&
        finish->shows_exact_sum(got, verdict.exact[i], reference.magnitude[i], model))
      continue;
    verdict.kind = Kind::wrong_on_integers;
    verdict.evidence = describe_mismatch(integers, verdict, i);
    break;
  }
  return verdict;
}

bool has_complex_products(const Problem& problem) {
  return operation(problem.op).reads_y && parts_of(problem.type) == 2;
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
