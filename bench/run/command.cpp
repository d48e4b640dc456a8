#include "run/command.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "run/ranking.hpp"
#include "run/run.hpp"

namespace dotbench::bench {
namespace {

// In seconds: for the variants that comparisons rest on, and for a call that the user spelled out.
constexpr double kLeadingBudget = 2;
constexpr double kNamedBudget = 60;
// The CPU's loops are all that there is to see without a GPU.
constexpr double kLeastCpuOnlyBudget = 0.1;

const Suite& suite_of(const RunRequest& request) {
  return request.choice.suite != nullptr ? *request.choice.suite : find_suite("default");
}

bool sizes_chosen(const RunRequest& request) {
  return !request.choice.selection.sizes.empty() || describes_own_cases(request.choice);
}

std::vector<ResultFile> result_files(const RunRequest& request, Words inputs) {
  for (const std::string& file : request.choice.input.paths()) inputs.push_back(file);
  std::vector<ResultFile> files;
  if (request.out) files.emplace_back(OutputFile(*request.out, inputs));
  if (request.benchmark_out && request.benchmark_out != request.out) {
    files.emplace_back(OutputFile(*request.benchmark_out, inputs));
  }
  return files;
}

// The user's kernels run whatever --variant says, unless it chooses among them.
std::vector<Candidate> choose_candidates(const RunRequest& request, Engine& engine) {
  Selection selection = request.choice.selection;
  const bool all = selection.variants.empty();
  Words& named = selection.variants;
  const auto is_named_users = [&](const Variant& variant) {
    return variant.is_users_own() && is_named(variant, named);
  };
  if (std::none_of(engine.table().begin(), engine.table().end(), is_named_users)) {
    for (const Variant& variant : engine.table()) {
      if (variant.is_users_own()) named.push_back(variant.name);
    }
  }
  const Variants chosen = selected_variants(engine.table(), selection);  // Each must suit --device.
  std::vector<Candidate> candidates;
  for (const Variant* variant :
       engine.usable(all ? selected_variants(engine.table(), request.choice.selection) : chosen)) {
    const bool asked_for = is_named(*variant, named);
    if (!suite_of(request).leading_only || leads(*variant) || asked_for) {
      candidates.push_back({variant, asked_for});
    }
  }
  return candidates;
}

Plan filtered_plan(const RunRequest& request, const std::vector<Case>& cases,
                   const std::vector<Candidate>& candidates, Engine& engine) {
  const Selection& selection = request.choice.selection;
  PlanLimits limits{selection.threads, selection.max_memory,
                    !sizes_chosen(request) && !selection.max_memory};
  if (!request.filter.empty()) {
    const Words kept =
        engine.filter_names(request.filter, make_plan(cases, candidates, limits).row_names());
    limits.only_rows.emplace(kept.begin(), kept.end());
  }
  return make_plan(cases, candidates, limits);
}

// A filter may leave the GPU nothing, and then the CPU takes the cases that it has alone.
Plan plan_of(const RunRequest& request, const std::vector<Case>& cases, Engine& engine) {
  std::vector<Candidate> candidates = choose_candidates(request, engine);
  Plan plan = filtered_plan(request, cases, candidates, engine);
  const auto on_gpu = [](const Candidate& c) { return c.variant->on_gpu(); };
  if (plan.uses_gpu() || std::none_of(candidates.begin(), candidates.end(), on_gpu)) return plan;
  candidates.erase(std::remove_if(candidates.begin(), candidates.end(), on_gpu), candidates.end());
  return filtered_plan(request, cases, candidates, engine);
}

std::vector<Job> jobs_of(const Plan& plan) {
  std::vector<Job> jobs;
  for (std::size_t entry = 0; entry < plan.entries.size(); ++entry) {
    if (!plan.entries[entry].skip) jobs.push_back(plan.job_of(entry, 0, RoundingTest{}));
  }
  return jobs;
}

Settings settings_of(const RunRequest& request, const Plan& plan) {
  const Suite& suite = suite_of(request);
  const bool spelled_out = !request.choice.selection.variants.empty() && sizes_chosen(request);
  const double usual = std::max(suite.budget, plan.uses_gpu() ? 0 : kLeastCpuOnlyBudget);
  const double budget = request.budget.value_or(spelled_out ? kNamedBudget : usual);
  return {request.rounds.value_or(suite.rounds),
          request.repetitions,
          budget,
          request.budget.value_or(std::max(budget, kLeadingBudget)),
          request.samples,
          request.sampling_time,
          suite.studies_errors,
          request.profile};
}

}  // namespace

ExitStatus run_command(const RunRequest& request) {
  Selection selection = request.choice.selection;
  selection.with_pytorch =
      !selection.one_worker && std::any_of(selection.ops.begin(), selection.ops.end(),
                                           [](Op op) { return operation(op).pytorch_is_peer; });
  if (selection.one_worker && selection.kernel_files.size() != 1)
    throw UsageError("--one-worker takes one --kernel.");
  Engine engine(selection, request.timeout);
  std::vector<ResultFile> files = result_files(request, engine.source_files());
  Plan plan = plan_of(request, choose_cases(request.choice), engine);
  if (!request.list_only) engine.build_for(jobs_of(plan));
  if (request.build_only) return kAllWell;
  const Settings settings = settings_of(request, plan);
  RunDescription description{
      describes_own_cases(request.choice) ? "custom" : suite_of(request).name,
      request.command,
      selection.seed,
      settings.rounds,
      settings.repetitions,
      selection.threads};
  if (!engine.gpu_unavailable().empty()) {
    description.gpu_unavailable = "The GPU variants did not run: " + engine.gpu_unavailable() + ".";
  }
  RunResults results(std::move(plan));
  require_something_to_time(results);
  if (request.list_only) {
    for (const std::string& name : results.plan().row_names()) print(name + "\n");
    return kAllWell;
  }
  description.host = engine.describe_host(request.context);
  const std::string json = carry_out(results, settings, description, engine, files);

  if (request.json_on_stdout) {
    print(json);
  } else {
    print(ranking_text(results, engine.gpu_state(), request.every_row) + "\n");
    if (!description.gpu_unavailable.empty()) print(description.gpu_unavailable + "\n");
    for (const ResultFile& file : files) print("The results are in " + file.saved_at() + ".\n");
    if (files.empty()) print("Nothing was saved. --out FILE keeps the results.\n");
  }
  if (const std::string& problem = results.profile().problem; !problem.empty()) {
    fmt::print(stderr, "dotbench: --profile: {}\n", problem);
  }
  return results.has_findings() ? kFinding : kAllWell;
}

}  // namespace dotbench::bench
