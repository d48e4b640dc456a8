#include "check/checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "support/host_limits.hpp"
#include "support/text.hpp"

namespace dotbench::bench {
namespace {

// With the engine's patience, some ten times what one GPU thread takes.
constexpr double kSecondsPerTerm = 1e-7;
constexpr std::size_t kLargeBytes = 256 << 20;
constexpr double kBudgetSeconds = 1;
// Only the built-in GPU variants are slow on purpose.
constexpr double kBriskBudgetSeconds = 0.1;
constexpr double kNarrowSecondsOfShape = 0.005;
// A 16-bit sum's further calls keep to a time of their own.
constexpr Index kMostStructureCalls = 8;
// Many rows pass these where --size, or a kernel's least length, has made them long.
constexpr Index kMostShapeTerms = Index{1} << 25;
constexpr Index kMostLargeTerms = Index{1} << 29;
constexpr Index kLongLength = 1 << 16;
constexpr std::size_t kMostKeptValues = 4096;

Problem first_rows(const Problem& whole, Index rows) {
  Problem part = shortened(whole, rows * extent_of(whole).length);
  part.x = generated_array(part.x.layout);
  if (operation(part.op).reads_y) part.y = generated_array(part.y.layout);
  return part;
}

// Most of the battery's lengths are odd on purpose. Each gives way to the next that the variant
// takes.
std::set<Index> lengths_for(const Variant& variant, const Check& check,
                            const Selection& selection) {
  const bool is_free = variant.nearest_length && !check.expected && selection.sizes.empty() &&
                       check.asked_shape.empty();
  std::set<Index> lengths;
  for (const Index length : check.lengths) {
    const Index nearest =
        is_free ? variant.nearest_length(describe_call(check.problem(length))).value_or(length)
                : length;
    // A case of long sums says nothing once they are short, so the variant is left to refuse it.
    lengths.insert(nearest < check.lengths[0] && check.lengths[0] > kLongLength ? length : nearest);
  }
  return lengths;
}

}  // namespace

Job Checker::job_for(const Variant& variant, const Check& check, Index length) {
  const Selection& selection = options_.selection;
  Problem problem = check.problem(length);
  validate(problem);
  Job job{&variant, std::make_shared<const Problem>(problem)};
  job.call_seconds = kSecondsPerTerm * static_cast<double>(extent_of(problem).terms());
  CallOptions& options = job.options;
  options.threads = selection.threads;
  if (!selection.launches.empty() && variant.takes_launch) options.launch = selection.launches[0];
  if (!selection.results_on.empty()) options.result_on = selection.results_on[0];
  options.fills_gaps = check.fills_gaps;
  // The sanitizer sees a stray access only if it leaves the allocation.
  options.reuses_buffers = options_.depth != Depth::light;
  if (options_.depth == Depth::light) options.guard_bytes = 0;
  if (refusal_of(variant, describe_call(problem, options))) {
    // Some variants leave their result nowhere else.
    const ResultOn asked = std::exchange(options.result_on, ResultOn::host);
    if (refusal_of(variant, describe_call(problem, options))) options.result_on = asked;
  }
  if (rule_out(job, {0, selection.max_memory})) return job;

  if (problem_key_ != std::pair(&check, length)) {
    const std::size_t bytes = footprint_bytes(problem);
    const std::size_t copies = variant.device == DeviceKind::cpu ? 2 : 1;
    if (check.store && bytes > kLargeBytes && bytes > free_host_bytes() / copies) {
      throw OutOfMemory(fmt::format("needs {}, and the host has {} free", format_bytes(bytes),
                                    format_bytes(free_host_bytes())));
    }
    if (check.store) check.store(problem);
    problem_ = std::make_shared<const Problem>(std::move(problem));
    problem_key_ = {&check, length};
  }
  job.problem = problem_;
  return job;
}

std::vector<Test> Checker::tests_of(const Check& check, const Variant& variant, Index length,
                                    bool clears_result) const {
  const bool thorough = options_.depth == Depth::thorough;
  StructureTest structure;
  structure.narrow_passes = thorough ? 64 : 2;
  structure.clears_result = clears_result;
  structure.late_inputs = check.method == Method::late_inputs;
  const bool repeats = check.method == Method::repeats;
  if (repeats) structure.repeats = thorough ? 50 : options_.depth == Depth::usual ? 4 : 1;
  std::vector<Test> tests;
  if (check.method == Method::timed) {
    const int calls = thorough ? 64 : options_.depth == Depth::usual ? 16 : 2;
    structure.passes = 1;
    tests.emplace_back(structure);
    tests.emplace_back(PrecisionTest{calls});
    tests.emplace_back(Timing{check.name, Cache::hot, 1, calls});
    return tests;
  }
  if (variant.is_users() && options_.depth != Depth::light)
    structure.narrow_seconds =
        check.scope == Scope::basic || thorough ? kNarrowSeconds : kNarrowSecondsOfShape;
  if (check.method != Method::rounding) tests.emplace_back(structure);
  if (check.method == Method::rounding || repeats) {
    auto& rounding = tests.emplace_back().emplace<RoundingTest>();
    rounding.skips_known_limits = true;
    if (check.expected) rounding.expected = check.expected->value;
    if (repeats && variant.repeats_in(check.problem(length).op))
      rounding.calls += structure.repeats;
  }
  return tests;
}

// Generated rows do not depend on how many follow them.
Finding Checker::compare_batches(const Job& whole) {
  const Variant& variant = *whole.variant;
  const Call call = describe_call(*whole.problem, whole.options);
  const Extent extent = extent_of(*whole.problem);
  if (!variant.correctly_rounded && !(variant.batch_invariant && variant.batch_invariant(call))) {
    return {{Kind::refused, "it does not claim that a row's bits are independent of the batch"}};
  }
  if (whole.problem->axis == 0 || whole.problem->x.layout.rank != 2)
    return {{Kind::refused, "its rows are not the first dimension"}};
  Finding finding{run_job_(whole.with(PlainCall{})).verdict, extent.length, 1};
  for (Index rows = 1; rows < extent.outputs && finding.verdict.passed();
       rows = 2 * rows + 1, ++finding.calls) {
    Job part = whole.with(PlainCall{});
    part.problem = std::make_shared<const Problem>(first_rows(*whole.problem, rows));
    const Verdict alone = run_job_(part).verdict;
    if (alone.failed()) return {alone, extent.length, finding.calls};
    const Values& among_all = finding.verdict.value;
    const auto other = std::mismatch(alone.value.begin(), alone.value.end(), among_all.begin());
    if (other.first == alone.value.end()) continue;
    const auto shown = [&](double value) { return format_values({value}, call.op, call.type); };
    finding.verdict = {
        Kind::depends_on_batch,
        fmt::format("row {} gives {} in a batch of {}, and {} in one of {}",
                    (other.first - alone.value.begin()) / entries_per_output(*whole.problem),
                    shown(*other.first), rows, shown(*other.second), extent.outputs)};
  }
  return finding;
}

Finding Checker::attempt(const Variant& variant, const Check& check, Index length,
                         bool clears_result) {
  if (check.method == Method::late_inputs && variant.device == DeviceKind::cpu) {
    return {{Kind::refused, "the CPU has no streams"}};
  }
  Job job;
  try {
    job = job_for(variant, check, length);
  } catch (const UsageError& error) {
    return {{Kind::refused, error.what()}};
  } catch (const LayoutError& error) {
    return {{Kind::refused, error.what()}};
  } catch (const OutOfMemory& error) {
    return {{Kind::left_out, error.what()}};
  }
  if (check.method == Method::batches) return compare_batches(job);
  Finding finding{{}, length};
  for (const Test& test : tests_of(check, variant, length, clears_result)) {
    Outcome outcome = run_job_(job.with(test));
    finding.verdict = std::move(outcome.verdict);
    finding.calls += outcome.calls;
    if (outcome.calls > 0) finding.cost = outcome.cost;
    finding.ignores_stream = outcome.ignores_stream;
    finding.waits_for_gpu = !outcome.measurements.empty() && outcome.measurements[0].host_clock;
    finding.terms_untested = outcome.terms_untested && check.method == Method::structure;
    finding.is_claimed = !refusal_of(variant, describe_call(*job.problem, job.options));
    note_known_fault(job, finding.verdict);
    if (!finding.verdict.known_fault.empty())
      finding.verdict = {Kind::left_out, finding.verdict.reason()};
    if (!finding.verdict.passed()) return finding;
    if (outcome.cost.seconds > 0 && check.method == Method::timed)
      job.call_seconds = std::min(job.call_seconds, outcome.cost.seconds);
  }
  Verdict& verdict = finding.verdict;
  if (check.expected && check.expected->binds_all &&
      !same_numbers(verdict.value, check.expected->value)) {
    verdict.kind = Kind::wrong_value;
    verdict.evidence = "the case allows no rounding error";
  }
  return finding;
}

Finding Checker::attempt_changed(const Variant& variant, Check check, Index length,
                                 const std::function<void(Problem&)>& change) {
  check.problem = [&change, usual = check.problem](Index n) {
    Problem problem = usual(n);
    change(problem);
    return problem;
  };
  problem_key_ = {};  // The next such check may have this one's address.
  return attempt(variant, check, length);
}

Refusal Checker::out_of_scope(const Variant& variant, const Check& check, Index length) const {
  if (check.scope == Scope::basic) return std::nullopt;
  const Problem problem = check.problem(length);
  const bool thorough = options_.depth == Depth::thorough;
  const bool takes_large = variant.is_users() && (thorough || variant.on_gpu());
  if (check.scope == Scope::large && !variant.is_users())
    return "only users' kernels get this case";
  if (check.scope == Scope::large ? !takes_large
                                  : !variant.is_users() && !thorough && problem.type != Type::f32) {
    return "only --thorough tries this case";
  }
  const Extent extent = extent_of(problem);
  if (extent.outputs > 1 && extent.terms() > (takes_large ? kMostLargeTerms : kMostShapeTerms))
    return "so many rows of this length would take too long";
  return std::nullopt;
}

std::optional<Verdict> Checker::shortcut_behind(const CheckRow& failure) {
  const Finding& finding = failure.finding;
  return find_shortcut(run_job_, job_for(*failure.variant, *failure.check, finding.length),
                       {finding.verdict, finding.calls, finding.cost});
}

bool Checker::add_length(CheckRow& row, Index length) {
  const Variant& variant = *row.variant;
  const Check& check = *row.check;
  Finding& summary = row.finding;
  if (const Refusal refusal = out_of_scope(variant, check, length)) {
    if (summary.passed_lengths.empty()) summary.verdict.evidence = *refusal;
    return false;
  }
  if (check.budgeted && summary.verdict.passed()) {
    const bool brisk = variant.on_gpu() && options_.selection.kernel_files.empty() &&
                       options_.depth == Depth::usual;
    const double budget =
        options_.budget_seconds.value_or(brisk ? kBriskBudgetSeconds : kBudgetSeconds);
    const Job job = job_for(variant, check, length);
    const Index terms = extent_of(*job.problem).terms();
    const auto count = static_cast<double>(check.method == Method::structure
                                               ? std::min(summary.calls, kMostStructureCalls)
                                               : summary.calls);
    const Outcome foreseen = count * summary.cost.seconds_for(terms) > budget
                                 ? run_job_(job.with(Forecast{budget / count, summary.cost}))
                                 : Outcome{};
    if (foreseen.verdict.kind == Kind::over_budget) {
      summary.left_out = fmt::format("n = {} would take about {:.2g} s, and --budget allows {:g} s",
                                     length, count * foreseen.cost.seconds_for(terms), budget);
      return false;
    }
  }
  Finding finding = attempt(variant, check, length);
  finding.is_noted = check.only_notes && finding.verdict.has_wrong_value();
  if (finding.is_noted) finding.verdict = {Kind::left_out, check.cause};
  if (finding.is_noted || finding.verdict.failed()) {
    summary = std::move(finding);
    return false;
  }
  if (finding.verdict.passed()) summary.passed_lengths.push_back(length);
  if (finding.verdict.kind == Kind::left_out) summary.left_out = finding.verdict.reason();
  summary.terms_untested |= finding.terms_untested;
  if (summary.verdict.passed() && !finding.verdict.passed()) return true;
  finding.passed_lengths = std::move(summary.passed_lengths);
  finding.left_out = summary.left_out;
  finding.terms_untested = summary.terms_untested;
  if (!check.expected && finding.verdict.value.size() > kMostKeptValues)
    finding.verdict = {finding.verdict.kind, finding.verdict.evidence};
  summary = std::move(finding);
  return true;
}

void Checker::check(const std::vector<CheckRow*>& rows,
                    const std::function<void(CheckRow&)>& on_failure) {
  std::map<Index, std::vector<CheckRow*>> by_length;
  std::set<const CheckRow*> ended;
  for (CheckRow* row : rows) {
    row->finding = {{Kind::refused}};
    for (const Index length : lengths_for(*row->variant, *row->check, options_.selection))
      by_length[length].push_back(row);
  }
  for (const auto& [length, takers] : by_length) {
    for (CheckRow* row : takers) {
      if (ended.count(row) > 0 || add_length(*row, length)) continue;
      ended.insert(row);
      if (!row->finding.verdict.failed()) continue;
      on_failure(*row);
      problem_key_ = {};  // It may have damaged the buffers, so the next variant gets new ones.
    }
  }
}

}  // namespace dotbench::bench
