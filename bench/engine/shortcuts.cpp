// Names the shortcut behind a wrong result, by experiments that each kind of shortcut fails in its
// own way. The result is wrong whatever they find.
#include <algorithm>
#include <cmath>

#include "engine/case_runner.hpp"

namespace dotbench::bench {
namespace {

constexpr int kReloads = 4;
constexpr int kChangesAfterReload = 8;
constexpr int kQueuedCalls = 16;
constexpr int kProbes = 12;

}  // namespace

// A cache notices when every element is new, and misses a few new ones. Unlike a race, it then
// gives the same wrong answer again.
CaseRunner::Staleness CaseRunner::measure_staleness(Changes& changes) {
  const auto call_on = [&](const Change& change) {
    placed_.edit(change.edits);
    return call_once([&](Values value) { return changes.judge(change, std::move(value)); });
  };
  Staleness seen;
  for (int reload = 0; reload < kReloads; ++reload) {
    load(structure_problem(problem_, kernel_.model, 0));
    call_once([](const Values&) { return Verdict{}; });
    load(problem_);
    if (call_on(changes.telling(true)).failed()) continue;
    ++seen.right_after_reload;
    for (int i = 0; i < kChangesAfterReload; ++i) {
      const Change change = changes.telling(true);
      const Verdict verdict = call_on(change);
      if (verdict.passed()) continue;
      seen.stale_afterwards += identical(call_on(change).value, verdict.value) ? 1 : 0;
      break;
    }
  }
  return seen;
}

// Timed calls, for a variant that passes on an idle GPU or may leave threads running on the host.
std::optional<Kind> CaseRunner::find_stream_fault(Changes& changes) {
  const bool on_gpu = device_.kind() == DeviceKind::gpu;
  int failures = 0;
  for (int i = 0; i < (on_gpu ? kQueuedCalls : 2); ++i) {
    const Change change = changes.telling(true);
    time_sample({}, change.edits, Cache::hot);
    const Verdict verdict = judge_timed_call(changes, change);
    if (verdict.kind == Kind::unfinished) return verdict.kind;
    failures += verdict.failed() ? 1 : 0;
  }
  return failures > 1 && on_gpu ? std::optional(Kind::starts_early) : std::nullopt;
}

// On small integers, old and new.
std::optional<Kind> CaseRunner::find_dependence_on_history(bool has_passed) {
  std::vector<Verdict> verdicts;
  for (const std::uint64_t seed : {0, 1, 2, 3}) {
    Problem integers = structure_problem(problem_, kernel_.model, 0);
    integers.recipe.seed += seed;
    const Reference& reference = load_with_reference(integers);
    verdicts.push_back(call_once([&](Values value) {
      return op_.judge_integers(integers, reference, kernel_.model, std::move(value));
    }));
  }
  const auto all = [&](auto holds) { return std::all_of(verdicts.begin(), verdicts.end(), holds); };
  if (all([](const Verdict& verdict) { return verdict.passed(); })) return std::nullopt;
  const Values& first = verdicts[0].value;
  const bool constant = all([&](const Verdict& verdict) { return verdict.value == first; });
  // Other integers may well have the same norm.
  const bool should_vary = !all([&](const Verdict& v) { return v.exact == verdicts[0].exact; });
  if (constant && should_vary && !first.empty() && first[0] != 0 && !std::isinf(first[0]))
    return Kind::cached;
  if (has_passed && all([](const Verdict& verdict) { return verdict.failed(); }))
    return Kind::first_calls_only;
  return std::nullopt;
}

Verdict CaseRunner::run(const FindShortcut& /*test*/) {
  prepare(call_in(job_.options.launch));
  const bool has_passed = placed_.passed_by.count(job_.variant) > 0;
  if (op_.lost_bits_look_cached) {
    if (Verdict loss = run(PrecisionTest{kProbes}); loss.kind == Kind::loses_bits) return loss;
  }
  const Reference reference = load_with_reference(problem_);
  const auto changes = op_.changes({problem_, reference, kernel_.model, problem_.recipe.seed});
  const Staleness seen = has_passed ? measure_staleness(*changes) : Staleness{};
  const bool right_when_idle = seen.right_after_reload == kReloads;
  if (right_when_idle && seen.stale_afterwards >= kReloads - 1) return {Kind::cached};
  if (right_when_idle || device_.kind() == DeviceKind::cpu) {
    if (const auto kind = find_stream_fault(*changes)) return {*kind};
  }
  if (const auto kind = find_dependence_on_history(has_passed)) return {*kind};
  Verdict loss = run(PrecisionTest{kProbes});
  if (loss.failed() && loss.kind != Kind::wrong_among_zeros) return loss;
  return {has_passed && seen.right_after_reload == 0 ? Kind::some_data_only : Kind::right};
}

}  // namespace dotbench::bench
