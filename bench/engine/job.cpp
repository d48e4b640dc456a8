#include "engine/job.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace dotbench::bench {

std::optional<Verdict> find_shortcut(const RunJob& run_job, const Job& job,
                                     const Outcome& failure) {
  constexpr double kSlowestCallSeconds = 0.25;  // The experiments take up to a hundred calls.
  const Verdict& seen = failure.verdict;
  if (!seen.has_wrong_value() || seen.kind == Kind::starts_early) return std::nullopt;
  if (!seen.cause.empty()) return std::nullopt;  // Its values have shown it.
  if (failure.cost.seconds < kSlowestCallSeconds) {
    const Verdict found = run_job(job.with(FindShortcut{})).verdict;
    if (found.status() == Status::wrong) {
      return Verdict{found.kind, found.kind == Kind::loses_bits || found.kind == Kind::skips_terms
                                     ? found.evidence
                                     : ""};
    }
    if (found.passed() && seen.kind == Kind::wrong_when_timed)
      return Verdict{Kind::some_calls_only};
  }
  return std::nullopt;
}

void note_known_fault(const Job& job, Verdict& verdict) {
  if (!verdict.failed() || !job.variant->known_fault) return;
  verdict.known_fault =
      job.variant->known_fault(describe_call(*job.problem, job.options)).value_or("");
}

std::size_t bytes_needed(const Job& job) {
  const auto& scratch_bytes = job.variant->scratch_bytes;
  return footprint_bytes(*job.problem) +
         (scratch_bytes ? scratch_bytes(describe_call(*job.problem, job.options)) : 0);
}

std::optional<Verdict> rule_out(const Job& job, const Limits& limits) {
  if (const Refusal refusal = refusal_of(*job.variant, describe_call(*job.problem, job.options))) {
    return Verdict{Kind::refused, *refusal};
  }
  const std::size_t needed = bytes_needed(job);
  if (limits.max_memory && needed > *limits.max_memory) {
    return Verdict{Kind::left_out,
                   fmt::format("needs {}, and --max-memory is {}", format_bytes(needed),
                               format_bytes(*limits.max_memory))};
  }
  if (const auto excess = too_many_terms(extent_of(*job.problem).terms())) {
    return Verdict{Kind::left_out,
                   fmt::format("needs {} of memory and {}", format_bytes(needed), *excess)};
  }
  return std::nullopt;
}

}  // namespace dotbench::bench
