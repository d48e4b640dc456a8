#include "check/command.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <list>
#include <map>

#include "check/cause.hpp"
#include "check/command_lines.hpp"
#include "check/report.hpp"
#include "check/sanitizer.hpp"
#include "engine/engine.hpp"
#include "inputs/pattern_files.hpp"
#include "judge/asked_shapes.hpp"
#include "support/output.hpp"
#include "support/subprocess.hpp"

namespace dotbench::bench {
namespace {

constexpr double kTimeoutSeconds = 20;
constexpr double kSanitizerSlowdown = 10;

Depth depth_of(const CheckRequest& request) {
  return request.in_sanitizer ? Depth::light : request.thorough ? Depth::thorough : Depth::usual;
}

std::vector<Check> choose_checks(const CheckRequest& request) {
  const Selection& selection = request.selection;
  std::vector<Check> checks;
  const Input& input = request.input;
  if (input.has_pattern_files() || !input.matrix.empty()) {
    checks = pattern_checks(selection, case_to_check(input, selection.ops), request.shapes);
  } else if (input.base || input.index_bits || !input.outputs.empty()) {
    throw UsageError(
        "here --outputs, --base and --index-bits describe --index, --starts or --matrix.");
  } else if (!request.shapes.empty()) {
    checks = shape_checks(selection, request.shapes, request.axes);
  } else if (request.case_files.empty()) {
    checks = battery(selection, depth_of(request));
  }
  for (const std::string& file : request.case_files) {
    for (Check& check : read_case_file(file)) {
      const Problem problem = check.problem(check.lengths[0]);
      if (admits(selection.ops, named(problem.op)) && admits(selection.types, problem.type) &&
          admits(selection.sizes, check.lengths[0])) {
        checks.push_back(std::move(check));
      }
    }
  }
  const auto unwanted = [&](const Check& check) {
    return !request.only.empty() &&
           std::none_of(request.only.begin(), request.only.end(), [&](const std::string& pattern) {
             return pattern == check.name || fnmatch(pattern.c_str(), check.name.c_str(), 0) == 0;
           });
  };
  checks.erase(std::remove_if(checks.begin(), checks.end(), unwanted), checks.end());
  if (!checks.empty()) return checks;
  throw UsageError("no case is left to check. Widen --only, --op, --type or --size.");
}

Variants choose_variants(const Selection& selection, const std::vector<Variant>& table) {
  const bool users_only = !selection.kernel_files.empty() && selection.variants.empty();
  Variants variants;
  for (const Variant* variant : selected_variants(table, selection)) {
    if (variant->role != Role::floor && (!users_only || variant->is_users()))
      variants.push_back(variant);
  }
  return variants;
}

class CheckRun {
 public:
  CheckRun(const CheckRequest& request, Engine& engine)
      : request_(request),
        checks_(choose_checks(request)),
        checker_([&engine](const Job& job) { return engine.run(job); },
                 {request.selection, depth_of(request), request.budget}) {}

  const std::vector<CheckRow>& rows() const { return rows_; }

  void skip(const Variant* variant, const std::string& reason) {
    for (const Check& check : checks_)
      rows_.push_back({variant, &check, {{Kind::refused, reason}}});
  }

  // The variants share a worker. All of a file's cases run whatever fails, but the battery's later
  // ones would only repeat the first failure.
  void check(const Variants& variants) {
    const bool has_files = !request_.case_files.empty();
    const std::size_t first = rows_.size();
    rows_.resize(first + variants.size() * checks_.size());
    std::map<const Variant*, std::string> failed;
    for (std::size_t c = 0; c < checks_.size(); ++c) {
      std::vector<CheckRow*> open;
      for (std::size_t v = 0; v < variants.size(); ++v) {
        CheckRow& row =
            rows_[first + (has_files ? c * variants.size() + v : v * checks_.size() + c)];
        row = {variants[v], &checks_[c], {}};
        if (failed.count(row.variant) == 0) {
          open.push_back(&row);
        } else {
          row.finding.verdict = {Kind::refused, "it has already failed " + failed[row.variant]};
        }
      }
      checker_.check(open, [&](CheckRow& row) {
        if (!has_files) failed[row.variant] = row.check->name;
        if (!request_.in_sanitizer) row.finding = investigate(checker_, row);
        print(describe_failure(row, command_for_failure(request_, row)));
      });
    }
  }

  void run_sanitizer(const std::string& sanitizer, const std::vector<Variant>& table,
                     const Variants& variants) {
    Words names;
    for (const Variant* variant : variants) {
      const auto hung = [&](const CheckRow& row) {
        return row.variant == variant && row.finding.verdict.kind == Kind::timed_out;
      };
      if (variant->on_gpu() && std::none_of(rows_.begin(), rows_.end(), hung)) {
        names.push_back(variant->name);
      }
    }
    const auto child = [&](const Words& group) {
      Variants members;
      for (const std::string& name : group) members.push_back(&find_variant(table, name));
      return command_for_variants(request_, this_program(), members, "--in-sanitizer");
    };
    sanitize(sanitizer, names, child, [&](const SanitizerReport& report) {
      Check& check = sanitizer_checks_.emplace_back();
      check.name = "sanitizer/" + report.tool;
      const Verdict verdict{report.problem.empty() ? Kind::right : Kind::sanitizer_found,
                            report.problem};
      const CheckRow& row =
          rows_.emplace_back(CheckRow{&find_variant(table, report.variant), &check, {verdict}});
      if (!verdict.failed()) return;
      print(report.output +
            describe_failure(row, command_for_variants(request_, program_invocation_name,
                                                       {row.variant}, "--sanitize")));
    });
  }

 private:
  const CheckRequest& request_;
  std::vector<Check> checks_;
  Checker checker_;
  std::list<Check> sanitizer_checks_;
  std::vector<CheckRow> rows_;
};

}  // namespace

ExitStatus check_command(const CheckRequest& request) {
  const Selection& selection = request.selection;
  if (!selection.caches.empty() || selection.launches.size() > 1 ||
      selection.results_on.size() > 1) {
    throw UsageError("check ranks nothing: it takes no --cache, and one --launch and --result-on.");
  }
  const std::string sanitizer = request.sanitize ? find_sanitizer() : "";
  Engine engine(selection, request.timeout.value_or(kTimeoutSeconds) *
                               (request.in_sanitizer ? kSanitizerSlowdown : 1));
  Words inputs = engine.source_files();
  inputs.insert(inputs.end(), request.case_files.begin(), request.case_files.end());
  const std::optional<OutputFile> out = output_if_named(request.out, inputs);
  CheckRun run(request, engine);

  const Variants chosen = choose_variants(selection, engine.table());
  const Variants usable = engine.usable(chosen);
  if (chosen.empty()) {
    throw UsageError(
        "no variant is left to check: a floor returns nothing, and --device leaves out the other "
        "device's.");
  }
  if (request.sanitize &&
      std::none_of(usable.begin(), usable.end(), std::mem_fn(&Variant::on_gpu))) {
    throw UsageError(
        "--sanitize runs GPU variants under compute-sanitizer, and none is chosen or can run.");
  }
  for (const Variant* variant : chosen) {
    if (std::count(usable.begin(), usable.end(), variant) == 0)
      run.skip(variant, engine.gpu_unavailable());
  }
  for (const Variants& group : by_worker(usable)) {
    if (group[0]->is_users() && request.case_files.empty()) {
      // One member of a sweep could harm the others.
      for (const Variant* variant : group) run.check({variant});
    } else {
      run.check(group);
    }
  }
  engine.end_worker();  // The sanitizer needs its turn on the GPU.
  if (request.sanitize) run.run_sanitizer(sanitizer, engine.table(), usable);

  const std::vector<CheckRow>& rows = run.rows();
  print(describe_outcome(chosen, rows));
  if (out) out->write(results_json(rows));
  const auto any = [&](auto holds) { return std::any_of(rows.begin(), rows.end(), holds); };
  if (any([](const CheckRow& row) { return row.finding.verdict.failed(); })) return kFinding;
  if (request.in_sanitizer ||
      any([](const CheckRow& row) { return row.finding.verdict.passed(); })) {
    return kAllWell;
  }
  throw UsageError("nothing was checked, because every case was skipped: " +
                   why_all_were_skipped(rows));
}

}  // namespace dotbench::bench
