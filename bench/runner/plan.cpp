#include "runner/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cases/names.hpp"
#include "cases/operation.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {
namespace {

// More would keep the host busy with the exact reference for many minutes.
constexpr Index kMostTerms = Index{1} << 34;
constexpr std::size_t kSparingHostBytes = std::size_t{3} << 30;

Refusal refusal_beforehand(const Setup& setup, const Variant& variant, const PlanLimits& limits) {
  if (Refusal refusal = refusal_of(variant, describe_call(setup.problem, setup.options))) {
    return refusal;
  }
  const std::size_t needed = bytes_needed(setup, variant);
  if (limits.max_memory && needed > *limits.max_memory) {
    return fmt::format("needs {}, and --max-memory is {}",
                       format_bytes(static_cast<double>(needed)),
                       format_bytes(static_cast<double>(*limits.max_memory)));
  }
  if (limits.spares_host && setup.device == DeviceKind::cpu && needed > kSparingHostBytes) {
    return fmt::format(
        "needs {}, and a suite takes at most {} on the CPU unless --max-memory is set",
        format_bytes(static_cast<double>(needed)), format_bytes(kSparingHostBytes));
  }
  const Index terms = extent_of(setup.problem).terms();
  if (terms > kMostTerms) {
    return fmt::format("needs {} of memory and has {} terms, and the exact reference stops at {}",
                       format_bytes(static_cast<double>(needed)), format_size(terms),
                       format_size(kMostTerms));
  }
  return std::nullopt;
}

bool takes_part(const Candidate& candidate, const Case& c, bool with_gpu) {
  if (candidate.variant->device == DeviceKind::gpu || c.on_cpu == OnCpu::always) return true;
  return c.on_cpu == OnCpu::without_gpu && (!with_gpu || candidate.named);
}

std::vector<std::vector<Case>> grouped_by_input(const std::vector<Case>& cases) {
  std::vector<std::vector<Case>> groups;
  std::map<std::string, std::size_t> places;
  for (const Case& c : cases) {
    Case cold = c;
    cold.cache = Cache::cold;
    const auto [place, is_new] = places.emplace(case_id(cold), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(c);
  }
  return groups;
}

}  // namespace

Case Plan::case_of(Trial trial) const {
  Case c = setup_of(trial.entry).base;
  c.cache = trial.cache;
  return c;
}

std::string Plan::name_of(Trial trial) const {
  return case_id(case_of(trial)) + "/" + variant_of(trial.entry).name;
}

std::vector<Trial> Plan::trials() const {
  std::vector<Trial> all;
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    for (const Cache cache : entries[entry].caches) all.push_back({entry, cache});
  }
  return all;
}

std::size_t bytes_needed(const Setup& setup, const Variant& variant) {
  const Call call = describe_call(setup.problem, setup.options);
  return footprint_bytes(setup.problem) + (variant.scratch_bytes ? variant.scratch_bytes(call) : 0);
}

Plan make_plan(const std::vector<Case>& cases, const std::vector<Candidate>& candidates,
               const PlanLimits& limits) {
  const bool with_gpu = std::any_of(candidates.begin(), candidates.end(), [](const Candidate& c) {
    return c.variant->device == DeviceKind::gpu;
  });
  const std::vector<std::vector<Case>> groups = grouped_by_input(cases);
  Plan plan;
  for (const DeviceKind device : {DeviceKind::gpu, DeviceKind::cpu}) {
    for (const std::vector<Case>& group : groups) {
      const Case& base = group.front();
      Setup setup{
          base, problem_of(base), {base.result_on, base.launch, limits.threads}, device, {}};
      const Call call = describe_call(setup.problem, setup.options);
      for (const Candidate& candidate : candidates) {
        const Variant& variant = *candidate.variant;
        if (variant.device != device || !(candidate.named || is_relevant(variant, call))) continue;
        Entry entry{plan.setups.size(), &variant, {}, {}};
        for (const Case& c : group) {
          if (!takes_part(candidate, c, with_gpu)) continue;
          if (!limits.filter || limits.filter(case_id(c) + "/" + variant.name)) {
            entry.caches.push_back(c.cache);
          }
        }
        if (entry.caches.empty()) continue;
        entry.refusal = refusal_beforehand(setup, variant, limits);
        setup.entries.push_back(plan.entries.size());
        plan.entries.push_back(std::move(entry));
      }
      if (!setup.entries.empty()) plan.setups.push_back(std::move(setup));
    }
  }
  return plan;
}

}  // namespace dotbench::bench
