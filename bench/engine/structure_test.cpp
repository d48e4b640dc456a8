// The calls of the structure test, which judge/structure.hpp describes.
#include <fmt/format.h>

#include <algorithm>

#include "engine/case_runner.hpp"
#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

// So many that a race is seldom taken for a fault of the first call.
constexpr int kCallsAfterWrongFirst = 16;
// The calls that an idle machine makes in this time count as quick.
constexpr double kQuickSeconds = 0.125;
// Even a very long sum gets these calls on ones.
constexpr Index kFirstCalls = 16;
constexpr double kFirstCallsSeconds = 2;

// The first k calls leave no gap wider than 2 * spacing / k, so a run of lost terms shows early.
Index with_bits_reversed(Index pass, Index spacing) {
  Index reversed = 0;
  for (Index bit = spacing / 2; bit > 0; bit /= 2, pass /= 2) reversed += pass % 2 * bit;
  return reversed;
}

}  // namespace

Verdict CaseRunner::run(const StructureTest& test) {
  const ProfilerRange range("structure");
  prepare(call_in(job_.options.launch));
  return by_fitting_model([&](const ErrorModel& model) { return run_passes(test, model); });
}

Verdict CaseRunner::run_passes(const StructureTest& test, const ErrorModel& model) {
  const Passes passes = op_.passes(
      problem_, model,
      {test.first_pass, test.passes, test.narrow_passes, allowance_of(kQuickSeconds).sure_calls()});
  const Stopwatch clock;
  const Allowance allowance = allowance_of(test.narrow_seconds);
  Verdict verdict;
  Index pass = passes.first;
  for (; pass < passes.timely_end; ++pass) {
    if (pass >= passes.sure_end && !allowance.allows_another(pass - passes.first, clock.seconds()))
      break;
    const Problem integers = structure_problem(problem_, model, pass);
    const Reference& reference = load_with_reference(integers);
    const Judge judge = judge_at(placed_.result(), [&](Values value) {
      return op_.judge_integers(integers, reference, model, std::move(value));
    });
    const bool is_repeated = pass == passes.repeated;
    verdict = call_on_pass(judge, test, is_repeated ? 2 * test.repeats : passes.calls, is_repeated);
    if (verdict.failed()) return verdict;
    placed_.passed_by.insert(job_.variant);
  }
  outcome_.terms_untested = passes.show_few_terms && pass < passes.end;
  if (!outcome_.terms_untested || passes.timely_end == passes.end || test.narrow_seconds == 0)
    return verdict;
  const Verdict counted = count_every_term(model, allowance);
  return counted.failed() ? counted : verdict;
}

Verdict CaseRunner::call_on_pass(const Judge& judge, const StructureTest& test, int calls,
                                 bool watches_inputs) {
  Verdict verdict;
  for (int call = 0; call < calls && verdict.passed(); ++call) {
    // A kernel's first launch waits for the whole device, so it is not the late one.
    const bool late = test.late_inputs && call > 0;
    verdict = call_once(judge, {watches_inputs && call == 0, test.clears_result, late});
    if (late && verdict.has_wrong_value() && call_once(judge).passed())
      verdict.kind = Kind::starts_early;
    if (verdict.has_wrong_value() && call == 0 && may_compile()) {
      int right = 0;
      while (right < kCallsAfterWrongFirst && call_once(judge).passed()) ++right;
      if (right == kCallsAfterWrongFirst) verdict.kind = Kind::wrong_on_first_call;
    }
    if (verdict.kind == Kind::wrong_on_integers && call > 0)
      verdict.kind = Kind::wrong_on_second_call;
    if (verdict.passed()) recycle_if_long(verdict.value);
  }
  return verdict;
}

// Each call has a few ones among zeros, evenly spaced, and costs no more to set up than writing
// those.
Verdict CaseRunner::count_every_term(const ErrorModel& model, const Allowance& allowance) {
  std::optional<Ones> spaced = op_.ones(problem_, model);
  if (!spaced) return {};
  const Problem zeros = zeros_like(problem_);
  load(zeros);
  const auto call_on = [&](const Ones& ones) {
    return call_with(zeros, ones.edits_for(zeros), [&](Values value) {
      return op_.judge_integers(zeros, op_.reference_of_ones(zeros, ones), model, std::move(value));
    });
  };
  const Index length = extent_of(problem_).longest();
  const Index turn = Random(problem_.recipe.seed).below(spaced->step);
  const Stopwatch clock;
  for (Index pass = 0; pass < spaced->step; ++pass) {
    const bool is_early = pass < kFirstCalls && clock.seconds() < kFirstCallsSeconds;
    if (!is_early && !allowance.allows_another(pass, clock.seconds())) return {};
    Ones ones = *spaced;
    ones.first = (turn + with_bits_reversed(pass, ones.step)) % ones.step;
    ones.count = detail::divide_up(std::max<Index>(length - ones.first, 0), ones.step);
    Verdict verdict = call_on(ones);
    if (verdict.passed()) continue;
    const auto narrow_to = [&](Index count) {
      while (ones.count > count)
        ones = call_on(ones.lower_half()).failed() ? ones.lower_half() : ones.upper_half();
      return call_on(ones);
    };
    if (ones.step < ones.safe_step) verdict = narrow_to(detail::divide_up(length, ones.safe_step));
    if (verdict.passed()) {  // That was its rounding.
      spaced->step = ones.safe_step;
      pass = -1;
      continue;
    }
    Verdict alone = narrow_to(1);
    if (!alone.has_wrong_value() || std::count(alone.value.begin(), alone.value.end(), 0) == 0)
      return verdict;
    alone.kind = Kind::skips_terms;
    alone.evidence = fmt::format("a lone term at position {} did not reach the result", ones.first);
    return alone;
  }
  outcome_.terms_untested = false;
  return {};
}

}  // namespace dotbench::bench
