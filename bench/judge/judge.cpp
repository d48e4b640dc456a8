#include "judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/long_arrays.hpp"

namespace dotbench::bench {
namespace {

double relative_to(long double error, long double size) {
  return error == 0 ? 0 : static_cast<double>(error / std::fabs(size));
}

bool is_long(const Values& values) { return static_cast<Index>(values.size()) >= kLongArray; }

// What a stretch of entries shows, as far as its first failure.
struct Stretch {
  Errors errors;
  double worst_ulps = -1;
  bool may_overflow = false;
  bool has_a_tight_bound = false;
  std::optional<std::size_t> failure;
  bool needed_same = false;  // The failure did.

  bool is_outdone_by(double ulps) const { return !(ulps <= worst_ulps) && !std::isnan(worst_ulps); }
};

Stretch judge_stretch(const Problem& problem, const Reference& reference, const ErrorModel& model,
                      const Bounds& bounds, const Values& values, std::size_t begin,
                      std::size_t end) {
  const FloatFormat format = format_of(natural_scalar(problem.type));
  const bool to_the_bit = model.summation == Summation::correctly_rounded;
  const JudgedOperation& op = judged(problem.op);
  Stretch seen;
  for (std::size_t i = begin; i < end && !seen.failure; ++i) {
    const double value = values[i];
    const double exact = reference.exact[i];
    const std::optional<long double> bound = bounds(reference, static_cast<Index>(i));
    const bool same = identical(value, exact);
    const long double error = same ? 0 : std::fabs(static_cast<long double>(value) - exact);
    const bool needs_same = to_the_bit || !std::isfinite(exact);
    const bool passed =
        !bound || (needs_same ? same : error <= *bound) ||
        (!to_the_bit && !std::isfinite(exact) && op.allows_instead(problem, value, exact));
    if (!bound) seen.may_overflow = true;
    if (bound && (needs_same || *bound <= std::fabs(exact))) seen.has_a_tight_bound = true;

    const double ulps = same ? 0 : static_cast<double>(error / ulp_of(exact, format));
    if (passed && !seen.is_outdone_by(ulps)) continue;
    seen.worst_ulps = ulps;
    const long double kahan = reference.kahan[i];
    seen.errors = {ulps, relative_to(error, exact), relative_to(std::fabs(value - kahan), kahan),
                   bound ? static_cast<double>(*bound) : kNotMeasured,
                   bound ? relative_to(*bound, exact) : kNotMeasured};
    if (!passed) seen.failure = i;
    seen.needed_same = needs_same;
  }
  return seen;
}

}  // namespace

Verdict JudgedOperation::judge_value(const Problem& problem, const Reference& reference,
                                     const ErrorModel& model, Values values) const {
  constexpr std::size_t kStretch = kLongArray / 4;
  const Bounds allowed = bounds(problem, model);
  Verdict verdict{Kind::right, "", std::move(values), kept_of(reference)};
  const std::size_t entries = verdict.value.size();
  std::vector<Stretch> stretches((entries + kStretch - 1) / kStretch);
#pragma omp parallel for schedule(dynamic) if (is_long(verdict.value))
  for (std::size_t s = 0; s < stretches.size(); ++s) {
    stretches[s] = judge_stretch(problem, reference, model, allowed, verdict.value, s * kStretch,
                                 std::min((s + 1) * kStretch, entries));
  }

  Stretch worst;
  verdict.structure_only = entries > 0;
  for (const Stretch& seen : stretches) {
    if (seen.may_overflow) verdict.kind = Kind::may_overflow;
    if (seen.has_a_tight_bound) verdict.structure_only = false;
    if (seen.failure || worst.is_outdone_by(seen.worst_ulps)) worst = seen;
    if (seen.failure) break;
  }
  verdict.errors = worst.errors;
  if (!worst.failure) return verdict;
  verdict.kind = Kind::wrong_value;
  verdict.exact = reference.exact;
  verdict.evidence = describe_mismatch(problem, verdict, *worst.failure);
  const double value = verdict.value[*worst.failure];
  if (worst.needed_same || !std::isfinite(value)) return verdict;
  verdict.evidence +=
      fmt::format(": off by {:.3g}, and rounding explains at most {:.3g}",
                  std::fabs(value - verdict.exact[*worst.failure]), verdict.errors.bound);
  return verdict;
}

bool JudgedOperation::allows_instead(const Problem& problem, double value, double exact) const {
  return has_complex_products(problem) && is_other_complex_infinity(value, exact);
}

std::size_t judging_bytes(const Problem& problem) {
  constexpr Index kBytesPerEntry = 128;
  const bool keeps_entries = judged(problem.op).large_results == nullptr;
  return (keeps_entries ? result_entries(problem) * kBytesPerEntry : 0) +
         extent_of(problem).table_bytes();
}

Values kept_of(const Reference& reference) {
  return is_long(reference.exact) ? first_entries(reference.exact) : reference.exact;
}

std::string describe_mismatch(const Problem& problem, const Verdict& verdict, std::size_t entry) {
  return fmt::format("returned {}{} where the exact answer is {}",
                     format_values({verdict.value[entry]}, problem.op, problem.type),
                     verdict.value.size() > 1 ? fmt::format(" in entry {}", entry) : "",
                     format_values({verdict.exact[entry]}, problem.op, problem.type));
}

Verdict judge_value(const Problem& problem, const Reference& reference, const ErrorModel& model,
                    Values value) {
  if (value.size() != reference.exact.size()) throw std::logic_error("a result of the wrong size");
  return judged(problem.op).judge_value(problem, reference, model, std::move(value));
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
    if (magnitude == 0 ? model.fails_on_all_zeros : magnitude < model.least_magnitude) return true;
  }
  return false;
}

}  // namespace dotbench::bench
