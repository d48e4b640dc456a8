#include "engine/job.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace dotbench::bench {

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
  if (const auto excess = too_many_terms(*job.problem)) {
    return Verdict{Kind::left_out,
                   fmt::format("needs {} of memory and {}", format_bytes(needed), *excess)};
  }
  return std::nullopt;
}

}  // namespace dotbench::bench
