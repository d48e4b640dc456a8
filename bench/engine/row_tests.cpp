// The tests of an operation that gives rows. The device judges every output where it lies, and only
// a few rows come to the host, to say what is wrong with them.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>

#include "engine/case_runner.hpp"
#include "judge/judge.hpp"
#include "judge/rows/row_operation.hpp"
#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kShownEntries = 16;
constexpr Index kMostExaminedElements = Index{1} << 21;
// `check` makes at least the passes that an idle machine makes in this time.
constexpr double kSureSeconds = 0.125;

Values shown_part(const Values& row, Index first) {
  return {row.begin() + first,
          row.begin() + std::min(first + kShownEntries, static_cast<Index>(row.size()))};
}

}  // namespace

JudgedRow CaseRunner::fetch_row(const RowResult& result, Index row) const {
  return {result.formula,
          result.precision,
          row,
          placed_.row(Side::x, row),
          placed_.row(Side::y, row),
          placed_.entries(result.values, kernel_.model.result, row * result.length, result.length)};
}

Verdict CaseRunner::judge_rows(const void* values, bool measures_errors) {
  const RowOperation& op = row_operation(problem_.op);
  const Call& call = placed_.call();
  const RowLayout at = row_layout(call);
  const RowResult result{op.formula(problem_),
                         op.precision(problem_, kernel_.model),
                         at.rows,
                         at.n,
                         call.type,
                         call.x.data,
                         at.ldx,
                         at.incx,
                         call.y.data,
                         at.incy,
                         type_of(kernel_.model.result),
                         values};
  if (at.rows == 0) return {};
  const WorstRow worst = device_.find_worst_row(result);
  if (!worst.is_wrong() && !measures_errors) return {};

  std::vector<JudgedRow> rows = {fetch_row(result, worst.row())};
  if (!worst.is_wrong()) {
    const JudgedRow& row = rows[0];
    const double size = std::fabs(row.exact[row.worst]);
    const double relative =
        row.ulps == 0 ? 0 : std::fabs(row.values[row.worst] - row.exact[row.worst]) / size;
    const JudgedRow first = fetch_row(result, 0);
    Values exact = shown_part(first.exact, 0);
    for (double& entry : exact) entry = round_to(type_of(natural_scalar(call.type)), entry);
    return {Kind::right,
            "",
            shown_part(first.values, 0),
            exact,
            {row.ulps, relative, kNotMeasured, row.bound, row.bound / size}};
  }
  // Its neighbours are of the other kinds, and tell apart the mistakes that fit one row.
  const Index count = std::min({MarkedRows::kKinds, at.rows, kMostExaminedElements / at.n});
  for (Index i = 1; i < count; ++i) rows.push_back(fetch_row(result, (worst.row() + i) % at.rows));
  const JudgedRow& row = rows[0];
  Verdict verdict{Kind::wrong_value, "returned " + row.describe_worst(),
                  shown_part(row.values, row.worst), shown_part(row.exact, row.worst)};
  for (double& entry : verdict.exact) entry = round_to(type_of(natural_scalar(call.type)), entry);
  const std::vector<RowCause> causes = find_row_causes(problem_, rows);
  verdict.cause = causes.empty() ? describe_fault(row) : causes[0].mistake.words;
  return verdict;
}

// The first pass is called again, as other results are.
Verdict CaseRunner::call_on_first_marks(const StructureTest& test) {
  const auto judge = [this](const Values&) { return judge_rows(placed_.result()); };
  Verdict verdict = call_once(judge, {true, test.clears_result, false});
  if (verdict.has_wrong_value() && may_compile()) {
    int right = 0;
    while (right < kCallsAfterWrongFirst && call_once(judge).passed()) ++right;
    if (right == kCallsAfterWrongFirst) verdict.kind = Kind::wrong_on_first_call;
  }
  for (int call = 1; call < 2 * test.repeats && verdict.passed(); ++call) {
    verdict = call_once(judge, {false, test.clears_result, test.late_inputs});
    if (test.late_inputs && verdict.has_wrong_value() && call_once(judge).passed())
      verdict.kind = Kind::starts_early;
  }
  return verdict;
}

// One of the test's passes is as many of ours as it takes to meet every kind of row.
Verdict CaseRunner::run_on_rows(const StructureTest& test) {
  const Extent extent = extent_of(problem_);
  const Index turn = extent.outputs >= MarkedRows::kKinds ? 2 : MarkedRows::kKinds;
  const Index covering =
      std::max(judged(problem_.op).covering_passes(problem_, kernel_.model), turn);
  const Index sure = allowance_of(kSureSeconds).sure_calls();
  const Allowance allowance = allowance_of(test.narrow_seconds);
  const Index first = test.first_pass * turn;
  const Index least = first + std::max(turn, test.passes > 1 ? sure : 0);
  const Stopwatch clock;
  Index pass = first;
  for (; pass < covering; ++pass) {
    if (pass >= least && !allowance.allows_another(pass - first, clock.seconds())) break;
    load(structure_problem(problem_, kernel_.model, pass));
    Verdict verdict =
        pass == 0 ? call_on_first_marks(test)
                  : call_once([this](const Values&) { return judge_rows(placed_.result()); },
                              {false, test.clears_result, false});
    if (verdict.failed()) return verdict;
    placed_.passed_by.insert(job_.variant);
  }
  outcome_.terms_untested = pass < covering;
  return {};
}

Verdict CaseRunner::run_on_rows(const RoundingTest& test) {
  Verdict verdict;
  std::set<std::uint64_t> checksums;
  for (int call = 0; call < test.calls; ++call) {
    verdict = call_once([this](const Values&) { return judge_rows(placed_.result(), true); },
                        {call == 0, false, false});
    if (verdict.failed()) return verdict;
    checksums.insert(device_.checksum(placed_.result(),
                                      result_entries(problem_) * size_of(kernel_.model.result)));
  }
  outcome_.digest = checksums.empty() ? "" : fmt::format("{:016x}", *checksums.begin());
  outcome_.spread = {test.calls, static_cast<int>(checksums.size()), kNotMeasured};
  if (job_.variant->repeatable && checksums.size() > 1) {
    verdict.kind = Kind::bits_vary;
    verdict.evidence = fmt::format("{} runs gave {} results", test.calls, checksums.size());
  }
  return verdict;
}

Verdict CaseRunner::judge_timed_rows(int slot) {
  Verdict verdict = judge_rows(placed_.copy_when_timer_stopped(slot));
  if (verdict.passed()) return verdict;
  if (device_.kind() == DeviceKind::cpu) std::this_thread::sleep_for(kLateThreadsWait);
  collect();
  verdict.kind =
      judge_rows(placed_.result(slot)).passed() ? Kind::unfinished : Kind::wrong_when_timed;
  verdict.cause = "it has passed other calls, so look for a cached result, kept state or a race";
  if (verdict.kind == Kind::unfinished) verdict.cause.clear();
  return verdict;
}

}  // namespace dotbench::bench
