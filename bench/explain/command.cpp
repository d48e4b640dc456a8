#include "explain/command.hpp"

#include <algorithm>

#include "engine/engine.hpp"
#include "explain/by_columns.hpp"
#include "explain/got.hpp"
#include "explain/report.hpp"
#include "inputs/files/array_file.hpp"
#include "judge/large_results.hpp"
#include "judge/order/tree_file.hpp"
#include "support/output.hpp"

namespace dotbench::bench {
namespace {

// Starting a library or loading its kernels is not held against the budget.
constexpr double kStartUpSeconds = 60;

// The positional files take the places that --x and --y leave.
Input input_of(const ExplainRequest& request) {
  Input input = request.input;
  for (const std::string& file : request.files) {
    std::string& place = input.x_file.empty() ? input.x_file : input.y_file;
    if (!place.empty()) throw UsageError("there are more than two files for x and y");
    place = file;
  }
  if (input.x_file.empty() && (input.matrix.empty() || input.y_file.empty())) {
    if (!input.matrix.empty())
      throw UsageError("explain needs the file of the vector beside --matrix");
    throw UsageError("explain needs your data, as in `dotbench explain x.npy y.npy --got 1.25`");
  }
  return input;
}

void run_variants(const ExplainRequest& request, Explanation& explanation) {
  const Selection& selection = request.selection;
  Engine engine(selection, kStartUpSeconds);
  Job job{nullptr, std::make_shared<const Problem>(explanation.loaded.problem)};
  job.options.threads = selection.threads;
  if (!selection.launches.empty()) job.options.launch = selection.launches.back();
  const Call call = describe_call(*job.problem, job.options);
  for (const Variant* variant : engine.usable(selected_variants(engine.table(), selection))) {
    if (!explanation.loaded.overrun.empty() || variant->role == Role::floor) continue;
    if (selection.variants.empty() && !is_relevant(*variant, call)) continue;
    job.variant = variant;
    job.options.in_place = variant->device == DeviceKind::cpu;
    job.call_seconds = request.budget;
    Outcome outcome = engine.run(job.with(Forecast{request.budget}));
    if (outcome.verdict.passed()) outcome = engine.run(job.with(RoundingTest{}));
    explanation.results.push_back({variant->name, std::move(outcome.verdict)});
    if (!job.options.in_place)
      explanation.gpu = std::get<std::string>(engine.gpu_state().facts.at("device"));
  }
  explanation.gpu_unavailable = engine.gpu_unavailable();
}

// A value that the kernel's own order gives is that order's rounding, however far off it is.
void compare_with(const Replayed& replayed, const diagnosis::Claim& claim, JudgedValue& judged) {
  judged.is_replayed = claim[0].matches(replayed.value);
  if (judged.is_replayed == false) return;
  diagnosis::Diagnosis& found = judged.diagnosis;
  if (found.finding == diagnosis::Finding::unexplained) {
    found = {};
    found.finding = diagnosis::Finding::rounding;
    found.detail = "the replayed order gives this value";
  }
  found.order = "that of " + printable(replayed.kernel);
}

std::vector<JudgedValue> judge_claims(const Explanation& explanation,
                                      const std::vector<diagnosis::Claim>& claims,
                                      const Selection& selection) {
  std::vector<JudgedValue> judged;
  if (!explanation.loaded.overrun.empty()) {
    const diagnosis::Diagnosis found = diagnosis::diagnose_overrun(explanation.loaded);
    for (const auto& claim : claims) judged.push_back({diagnosis::values_of(claim), found});
    if (claims.empty()) judged.push_back({{}, found});
    return judged;
  }
  if (claims.empty()) return judged;

  std::vector<diagnosis::KnownResult> known;
  for (const VariantResult& result : explanation.results) {
    if (result.verdict.passed()) known.push_back({result.variant, result.verdict.value});
  }
  std::optional<LaunchShape> launch;
  if (!selection.launches.empty()) launch = selection.launches.back();
  diagnosis::RightAnswer right(explanation.loaded.problem, explanation.reference.exact, launch);
  right.origins = explanation.loaded.origins;
  right.stored_by_columns = stored_by_columns(explanation.loaded);
  for (const auto& claim : claims) {
    judged.push_back({diagnosis::values_of(claim), diagnosis::diagnose(right, claim, known)});
    if (explanation.replayed) compare_with(*explanation.replayed, claim, judged.back());
  }
  return judged;
}

// It runs no variant, and keeps only the start of each result.
void explain_large_results(const ExplainRequest& request, const LargeResults& judge,
                           Explanation& explanation) {
  constexpr std::size_t kMostSavedEntries = 1 << 16;
  if (!request.tree_file.empty()) throw UsageError("--tree replays only a dot or a sum.");
  const Problem& problem = explanation.loaded.problem;
  const auto claims = read_long_claims(request.got, problem, request.input.decimal);
  explanation.reference = compute_reference(problem);
  Values& exact = explanation.reference.exact;
  for (const diagnosis::LongClaim& claim : claims) {
    explanation.judged.push_back({first_entries(claim.values, kMostSavedEntries),
                                  judge.diagnose_large(explanation.loaded, exact, claim)});
  }
  exact = first_entries(exact, kMostSavedEntries);
}

void explain_results(const ExplainRequest& request, Explanation& explanation) {
  const Problem& problem = explanation.loaded.problem;
  const std::vector<diagnosis::Claim> claims =
      read_claims(request.got, problem, request.input.decimal);
  if (!request.tree_file.empty()) {
    const Revelation kernel = read_tree_for(request.tree_file, problem);
    explanation.replayed = {kernel.variant + " on " + kernel.device, kernel.library,
                            replay(kernel.order.tree, problem)};
  }
  run_variants(request, explanation);
  explanation.reference = compute_reference(problem);
  explanation.judged = judge_claims(explanation, claims, request.selection);
  if (explanation.loaded.overrun.empty())
    explanation.nearest = find_nearest(problem, explanation.reference, claims);
}

bool has_finding(const Explanation& explanation) {
  const auto is_wrong = [](const JudgedValue& judged) {
    return judged.diagnosis.finding >= diagnosis::Finding::mistake;
  };
  const auto failed = [](const VariantResult& result) { return result.verdict.failed(); };
  return std::any_of(explanation.judged.begin(), explanation.judged.end(), is_wrong) ||
         std::any_of(explanation.results.begin(), explanation.results.end(), failed);
}

}  // namespace

ExitStatus explain_command(const ExplainRequest& request) {
  const Input input = input_of(request);
  Words read_files = input.paths();
  for (const std::string& got : request.got) read_files.push_back(files::ArrayPath(got).file);
  read_files.push_back(request.tree_file);
  const std::optional<OutputFile> out = output_if_named(request.out, read_files);
  Explanation explanation;
  explanation.loaded = load_input(input, request.op.value_or(implied_op(input)), request.type);
  if (const LargeResults* judge = judged(explanation.loaded.problem.op).large_results) {
    explain_large_results(request, *judge, explanation);
  } else {
    explain_results(request, explanation);
  }

  print(explanation_text(explanation));
  if (out) out->write(explanation_json(explanation));
  return has_finding(explanation) ? kFinding : kAllWell;
}

}  // namespace dotbench::bench
