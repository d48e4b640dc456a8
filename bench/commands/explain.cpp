// `dotbench explain`: the exact answer for the user's data, and a verdict on the value they got.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "cases/names.hpp"
#include "commands/explain_report.hpp"
#include "commands/input_flags.hpp"
#include "commands/selection.hpp"
#include "runner/output_file.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {
namespace {

struct Request {
  Input input;
  Selection selection;
  std::vector<std::string> files;
  std::optional<Op> op;
  std::optional<Type> type;
  std::vector<std::string> got;
  double budget = 2;
  std::string out;
};

// The positional files take the places that --x and --y leave.
Input input_of(const Request& request) {
  Input input = request.input;
  for (const std::string& file : request.files) {
    std::string& place = input.x_file.empty() ? input.x_file : input.y_file;
    if (!place.empty()) throw UsageError("there are more than two files for x and y");
    place = file;
  }
  if (input.x_file.empty()) {
    throw UsageError("explain needs your data, as in `dotbench explain x.npy y.npy --got 1.25`");
  }
  return input;
}

void require_safe_output(const std::string& out, const Input& input) {
  for (const std::string& file : {input.x_file, input.y_file, input.index_file}) {
    std::error_code ignored;
    if (std::filesystem::equivalent(out, file, ignored)) {
      throw UsageError("--out would overwrite the input " + file + ". Choose another name.");
    }
  }
  require_writable(out);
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
  for (const VariantTrial& trial : explanation.trials.rows) {
    if (trial.status == "pass") known.push_back({trial.variant->name, *trial.value});
  }
  std::optional<LaunchShape> launch;
  if (!selection.launches.empty()) launch = selection.launches.back();
  const diagnosis::Subject subject(explanation.loaded.problem, explanation.reference.exact, launch);
  for (const auto& claim : claims) {
    judged.push_back({diagnosis::values_of(claim), diagnosis::diagnose(subject, claim, known)});
  }
  return judged;
}

bool has_finding(const Explanation& explanation) {
  const auto is_wrong = [](const JudgedValue& judged) {
    return judged.diagnosis.finding >= diagnosis::Finding::mistake;
  };
  const auto failed = [](const VariantTrial& trial) {
    return trial.status != "pass" && trial.status != "skipped";
  };
  return std::any_of(explanation.judged.begin(), explanation.judged.end(), is_wrong) ||
         std::any_of(explanation.trials.rows.begin(), explanation.trials.rows.end(), failed);
}

int explain(const Request& request) {
  const Input input = input_of(request);
  if (!request.out.empty()) require_safe_output(request.out, input);
  const std::vector<Variant> table = variant_table();
  const Op op = request.op.value_or(input.index_file.empty() ? Op::dot : Op::gather);

  Explanation explanation;
  explanation.loaded = load_input(input, op, request.type);
  const Problem& problem = explanation.loaded.problem;
  const std::vector<diagnosis::Claim> claims = diagnosis::parse_claims(request.got, problem);
  if (explanation.loaded.overrun.empty()) {
    explanation.trials = run_trials(problem, table, request.selection, request.budget);
  }
  explanation.reference = compute_reference(problem);
  judge_trials(problem, explanation.reference, explanation.trials);
  explanation.judged = judge_claims(explanation, claims, request.selection);

  fmt::print("{}", explanation_text(explanation));
  std::fflush(stdout);
  if (!request.out.empty()) write_atomically(request.out, explanation_json(explanation));
  return has_finding(explanation) ? kFinding : kAllWell;
}

}  // namespace

Command explain_command() {
  using Text = const std::string&;
  const auto request = std::make_shared<Request>();
  Request* const r = request.get();
  Command command{
      "explain",
      "Give the exact answer for your data, and say whether your value is rounding or a mistake",
      {{"X", "FILE", "x: .npy, text, or raw binary with --type", Takes::one,
        [r](Text text) { r->files.push_back(text); }},
       {"Y", "FILE", "y (default: the second column of X, or X itself)", Takes::one,
        [r](Text text) { r->files.push_back(text); }},
       {"--got", "VALUES", "The result that you got: a matrix row by row, a complex number as two",
        Takes::repeated, [r](Text text) { r->got.push_back(text); }},
       {"--op", "OP", "dot (the default), dotc, gather, batched, iamax, iamin or gemm", Takes::one,
        [r](Text text) { r->op = parse_op(text); }},
       {"--type", "TYPE", "f32, f64, f16, bf16, c64 or c128 (default: the .npy file's, or f64)",
        Takes::one, [r](Text text) { r->type = parse_type(text); }},
       {"--budget", "S", "Skip a variant that would take longer than this (default: 2 seconds)",
        Takes::one, [r](Text text) { r->budget = parse_positive(text); }},
       {"--out", "FILE", "Also write the findings as JSON", Takes::one,
        [r](Text text) { r->out = text; }}},
      [request] { return explain(*request); }};
  command.add(input_flags(r->input));
  for (const Flag& flag : selection_flags(r->selection)) {
    for (const char* name : {"--device", "--variant", "--launch", "--threads"}) {
      if (flag.name == name) command.flags.push_back(flag);
    }
  }
  return command;
}

}  // namespace dotbench::bench
