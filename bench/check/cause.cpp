// Most checks differ from the ones before them in one respect, which is then the cause. The first
// check has none before it, so its failures are told apart by which other lengths fail, and how.
#include "check/cause.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "check/limits.hpp"
#include "judge/probes.hpp"
#include "judge/structure.hpp"
#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

constexpr double kSlowSeconds = 0.1;  // Too slow to experiment on.
constexpr int kRepeats = 4;
constexpr Index kEveryLengthBelow = 2100;  // Shrinking bisects above this.
constexpr Index kEveryWidthBelow = 70;     // The same for rows, which take longer.
// On shorter rows, many mistakes give the same outputs.
constexpr Index kTellingWidth = 37;
constexpr double kShrinkingSeconds = 10;
constexpr int kMostCrashes = 24;  // Enough to bisect any length that a check has.
constexpr int kCrashesPerTimeout = 12;

int crashes_in(const Verdict& verdict) {
  return verdict.kind == Kind::timed_out ? kCrashesPerTimeout : verdict.status() == Status::crashed;
}

// Tries each short length in turn, since a fault may come and go with the length, and then bisects.
Finding shrink(Checker& checker, const CheckRow& row) {
  Finding shortest = row.finding;
  int crashes = crashes_in(shortest.verdict);
  const Index every_below = shortest.verdict.cause.empty() ? kEveryLengthBelow : kEveryWidthBelow;
  Stopwatch clock;
  for (Index low = 0;
       low < shortest.length && crashes < kMostCrashes && clock.seconds() < kShrinkingSeconds;) {
    const Index length = low < every_below ? low : low + (shortest.length - low) / 2;
    Finding finding = checker.attempt(*row.variant, *row.check, length);
    if (finding.verdict.status() >= Status::crashed) clock = {};
    crashes += crashes_in(finding.verdict);
    if (finding.verdict.failed()) {
      shortest = std::move(finding);
    } else {
      low = length + 1;
    }
  }
  return shortest;
}

// Ends the search for a cause.
struct AlsoCrashes {};

Finding experiment(Checker& checker, const CheckRow& row, Index length,
                   bool clears_result = false) {
  Finding finding = checker.attempt(*row.variant, *row.check, length, clears_result);
  if (finding.verdict.status() >= Status::crashed) throw AlsoCrashes{};
  return finding;
}

// The failing length, its neighbours, and multiples of a power of two.
std::vector<LengthProbe> probe_lengths(Checker& checker, const CheckRow& row) {
  const Index n = row.finding.length;
  Index power = 4;
  while (power < n) power *= 2;
  std::vector<LengthProbe> probes;
  for (const Index length : std::set{n, n + 1, n + 2, power, 2 * power, 3 * power, 3 * power + 1,
                                     4 * power, 5 * power - 1}) {
    const Verdict verdict = experiment(checker, row, length).verdict;
    if (verdict.status() == Status::skipped) continue;
    const Problem problem = row.check->problem(length);
    const Scalar scalar = natural_scalar(problem.type);
    probes.push_back({length, structure_problem(problem, {scalar, scalar}, 0), verdict});
  }
  return probes;
}

bool is_misaligned(const Verdict& verdict) {
  return verdict.evidence.find("misaligned address") != std::string::npos;
}

std::string cause_of_crash(const Check& check, const Verdict& verdict) {
  if (verdict.kind == Kind::launch_failed && !is_misaligned(verdict)) {
    return "the grid, the block or the shared memory is out of range at this size";
  }
  if (verdict.kind == Kind::raised) return "an exception: see its traceback";
  if (is_misaligned(verdict)) {
    return "a misaligned vector load or store: its address must be a multiple of its size, also "
           "where a row or a block's share starts";
  }
  if (!check.cause.empty()) return check.cause;
  return verdict.kind == Kind::timed_out
             ? "a loop that never ends, or a barrier that not every thread reaches"
             : "a read or a write outside its buffers, or else a failed assert or an exception";
}

// The file's answer judges, and not ours: that is how a file can test our exact sum.
std::string cause_in_case_file(const Check& check, const Verdict& verdict) {
  Problem problem = check.problem(check.lengths[0]);
  check.store(problem);
  const Values exact = compute_reference(problem).exact;
  if (same_numbers(verdict.exact, exact)) return check.cause;
  return "the file's `expect` is not the exact answer, which dotbench finds to be " +
         format_values(exact, problem.op, problem.type);
}

// Faults that are plain from the verdict.
std::string cause_of_damage(Kind kind) {
  switch (kind) {
    case Kind::wrote_past_result:
      return "it writes more than the one result, such as a sum for each block: ask for scratch";
    case Kind::outside_scratch:
      return "it writes outside its scratch: ask for as many bytes as it uses";
    case Kind::changed_inputs:
      return "it changes its inputs, which are the caller's: work in scratch instead";
    case Kind::wrong_on_first_call:
      return "the result is not cleared between an autotuner's trials, or the first call differs";
    case Kind::bad_result:
      return "return the finished result as a plain array of the right shape and type, or take "
             "`out` and fill it";
    case Kind::unfinished:
      return "work on another stream or thread is left unfinished: join it before returning";
    case Kind::starts_early:
      return "some of its work is on another stream, which does not wait for the one that it was "
             "given";
    default:
      return "";
  }
}

// `skipping` goes before a cause that is only a guess, if terms are known to be skipped.
std::string likely_cause(Checker& checker, const CheckRow& row, const std::string& skipping) {
  const Check& check = *row.check;
  const Finding& failure = row.finding;
  const Verdict& verdict = failure.verdict;
  if (verdict.status() != Status::wrong) return cause_of_crash(check, verdict);
  const Problem problem = check.problem(failure.length);
  const JudgedOperation& op = judged(problem.op);
  if (verdict.kind == Kind::wrote_past_result && op.cause_of_stray_write != nullptr) {
    return op.cause_of_stray_write +
           (check.cause.empty() || check.expected ? "" : "; perhaps " + check.cause);
  }
  if (verdict.kind == Kind::skips_terms) return "a few terms of a long sum are left out";
  if (std::string cause = cause_of_damage(verdict.kind); !cause.empty()) return cause;
  if (check.method == Method::batches) return check.cause;
  if (check.expected) return cause_in_case_file(check, verdict);
  // The cases that have a cause of their own come after those that show a mistake in the values.
  if (!verdict.cause.empty() && check.method != Method::structure &&
      check.method != Method::repeats)
    return verdict.cause;
  if (check.method == Method::timed)
    return skipping + "it passes plain tests, and fails those that `run` adds";
  if (check.method == Method::rounding || failure.cost.seconds > kSlowSeconds)
    return skipping + (check.cause.empty() ? verdict.cause : check.cause);

  bool always_fails = true;
  bool steady = true;
  bool passes_when_clean = true;
  bool keeps_what_it_finds = true;
  for (int i = 0; i < kRepeats; ++i) {
    const Verdict again = experiment(checker, row, failure.length).verdict;
    const Verdict clean = experiment(checker, row, failure.length, true).verdict;
    always_fails = always_fails && again.failed();
    steady = steady && identical(again.value, verdict.value);
    passes_when_clean = passes_when_clean && !clean.failed();
    // The garbage in the result is huge and NaN by turns. No sum of small integers is either.
    keeps_what_it_finds = keeps_what_it_finds && !again.value.empty() && !clean.value.empty() &&
                          !(std::fabs(again.value[0]) < 1e15) && clean.value[0] == 0;
  }
  if (always_fails && passes_when_clean) return op.cause_if_right_on_zeros;
  if (keeps_what_it_finds) return "the result is never written";

  if (check.method == Method::structure && check.cause.empty() && !(always_fails && steady)) {
    return std::string(
               "the answer changes from run to run: state that a call leaves, or a race such as a "
               "missing barrier") +
           (row.variant->device == DeviceKind::gpu
                ? ", assumed warp lockstep or work on another stream"
                : "");
  }
  if (!check.cause.empty()) return skipping + check.cause;
  if (!verdict.cause.empty()) return verdict.cause;

  if (op.usual_cause != nullptr) return op.usual_cause;
  if (check.scope != Scope::basic || !check.asked_shape.empty() || extent_of(problem).outputs > 1)
    return skipping + "terms are lost or counted twice at this size";
  return op.cause_from_probes(
      problem, [&] { return probe_lengths(checker, row); }, skipping, row.variant->on_gpu());
}

}  // namespace

Finding investigate(Checker& checker, const CheckRow& failure) {
  CheckRow row = failure;
  const Check& check = *row.check;
  const bool experiments =
      check.method == Method::timed || (check.method == Method::structure && check.fills_gaps);
  const std::optional<Verdict> shortcut = experiments ? checker.shortcut_behind(row) : std::nullopt;
  // Ordinary bugs lose terms too, and there may be more to say of those.
  if (shortcut && shortcut->kind != Kind::skips_terms) {
    // A kernel that stops at its limit can look like one.
    row.finding.cause = limit_as_cause(checker, row);
    if (row.finding.cause.empty()) row.finding.cause = shortcut->reason();
    return row.finding;
  }
  if (!check.expected && check.method != Method::batches) row.finding = shrink(checker, row);
  if (std::string& cause = row.finding.verdict.cause; !cause.empty()) {
    const Index width = std::max(failure.finding.length, kTellingWidth);
    const Verdict wider = checker.attempt(*row.variant, check, width).verdict;
    if (!wider.cause.empty() && wider.cause != cause)
      cause = fmt::format("{} (seen at n = {})", wider.cause, width);
  }
  const bool may_have_limit =
      row.finding.cost.seconds < kSlowSeconds && cause_of_damage(row.finding.verdict.kind).empty();
  if (may_have_limit) row.finding.cause = limit_as_cause(checker, row);
  if (!row.finding.cause.empty()) return row.finding;
  try {
    row.finding.cause =
        likely_cause(checker, row, shortcut ? Verdict{shortcut->kind}.reason() + "; " : "");
  } catch (const AlsoCrashes&) {
    row.finding.cause = "a read or a write outside its buffers: it also crashes or hangs at times";
  }
  const std::string lengths = may_have_limit ? limit_on_lengths(checker, row) : "";
  if (!lengths.empty()) row.finding.cause += "\n" + lengths;
  return row.finding;
}

}  // namespace dotbench::bench
