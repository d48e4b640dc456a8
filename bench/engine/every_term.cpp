// A 16-bit result or a statistic can show only a few terms of a long sum at once. So each call has
// a few ones among zeros, evenly spaced, and costs no more to set up than writing those.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/case_runner.hpp"
#include "judge/judge.hpp"
#include "judge/statistics/statistic.hpp"
#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

// Even a very long sum gets these.
constexpr Index kFirstCalls = 16;
constexpr double kFirstCallsSeconds = 2;
// With random signs, so many times more ones still keep every sum within a bfloat16's 256.
constexpr Index kDenserWithSigns = 8;
constexpr Index kMostBalancedOnes = 1 << 15;

// The terms first, first + step and so on, of every sum that has them.
struct Ones {
  Index first = 0;
  Index step = 1;
  Index count = 0;
  bool has_signs = false;
  bool is_balanced = false;  // As Generator's balanced integers are.

  double value(Index i) const {
    const bool is_even = (is_balanced ? first / step + i : scramble(first + i * step)) % 2 == 0;
    return (has_signs || is_balanced) && is_even ? -1 : 1;
  }
  double of_y(Index i) const {
    return !is_balanced ? 1 : ((first / step + i) % 3 == 1 ? -1 : 2) * value(i);
  }
  Index count_within(Index length) const {
    return std::min(count, detail::divide_up(std::max<Index>(length - first, 0), step));
  }
  Ones lower_half() const { return {first, step, count / 2, has_signs, is_balanced}; }
  Ones upper_half() const {
    return {first + count / 2 * step, step, count - count / 2, has_signs, is_balanced};
  }
};

Edits edits_for(const Problem& problem, const Ones& ones) {
  const Operation& op = operation(problem.op);
  const Extent extent = extent_of(problem);
  Edits edits;
  for (Index output = 0; output < extent.outputs; ++output) {
    for (Index i = 0; i < ones.count_within(extent.length_of(output)); ++i) {
      const TermPositions at = op.term(problem, output, ones.first + i * ones.step);
      edits.push_back({Side::x, at.x, {ones.value(i), 0}});
      if (op.reads_y) edits.push_back({Side::y, at.y, {ones.of_y(i), 0}});
    }
  }
  return edits;
}

Reference reference_for(const Problem& problem, const Ones& ones) {
  const Extent extent = extent_of(problem);
  if (const Statistic* statistic = statistic_of(problem)) {
    Values x;
    Values y;
    for (Index i = 0; i < ones.count; ++i) {
      x.push_back(ones.value(i));
      y.push_back(ones.of_y(i));
    }
    return statistic->reference_of(x, y, count_of(problem), problem.type, extent.outputs);
  }
  const auto finish = finish_of(problem);
  std::vector<double> sums = {0};  // Of the first so many.
  for (Index i = 0; i < ones.count; ++i) sums.push_back(sums.back() + ones.value(i));
  Reference reference;
  for (Index entry = 0, entries = result_entries(problem); entry < entries; ++entry) {
    const double sum = sums[ones.count_within(extent.length_of(entry))];
    reference.kahan.push_back(reference.exact.emplace_back(finish->in_double(sum)));
    reference.magnitude.push_back(std::fabs(sum));
  }
  return reference;
}

// The first k calls leave no gap wider than 2 * spacing / k, so a run of lost terms shows early.
Index with_bits_reversed(Index pass, Index spacing) {
  Index reversed = 0;
  for (Index bit = spacing / 2; bit > 0; bit /= 2, pass /= 2) reversed += pass % 2 * bit;
  return reversed;
}

}  // namespace

Verdict CaseRunner::count_every_term(const ErrorModel& model, const Allowance& allowance) {
  if (!is_unshared(problem_, Side::x) && !is_unshared(problem_, Side::y)) return {};
  if (statistic_of(problem_) != nullptr && repeats_within_a_sum(problem_)) return {};
  const Problem zeros = zeros_like(problem_);
  load(zeros);
  const auto call_on = [&](const Ones& ones) {
    placed_.edit(edits_for(zeros, ones));
    return call_once([&](Values value) {
      return judge_integers(zeros, reference_for(zeros, ones), model, std::move(value));
    });
  };
  const Index length = extent_of(problem_).longest();
  const bool is_balanced = statistic_of(problem_) != nullptr;
  const bool has_signs = model.result == Scalar::bf16 && !model.lower && !is_balanced &&
                         operation(problem_.op).has_signed_terms && is_unshared(problem_, Side::x);
  const Index usual_spacing =
      judged(problem_.op).covering_passes(problem_, model) / (has_signs ? kDenserWithSigns : 1);
  // Most statistics' kernels round far less than they may, and so can take many more at once.
  Index spacing = usual_spacing;
  while (is_balanced && size_of(model.result) > 2 && spacing > 1 &&
         2 * extent_of(problem_).terms() / spacing <= kMostBalancedOnes) {
    spacing /= 2;
  }
  const Index turn = Random(problem_.recipe.seed).below(spacing);
  const Stopwatch clock;
  for (Index pass = 0; pass < spacing; ++pass) {
    const bool is_early = pass < kFirstCalls && clock.seconds() < kFirstCallsSeconds;
    if (!is_early && !allowance.allows_another(pass, clock.seconds())) return {};
    const Index first = (turn + with_bits_reversed(pass, spacing)) % spacing;
    Ones ones{first, spacing, detail::divide_up(std::max<Index>(length - first, 0), spacing),
              has_signs, is_balanced};
    Verdict verdict = call_on(ones);
    if (verdict.passed()) continue;
    const auto narrow_to = [&](Index count) {
      while (ones.count > count)
        ones = call_on(ones.lower_half()).failed() ? ones.lower_half() : ones.upper_half();
      return call_on(ones);
    };
    if (spacing < usual_spacing) verdict = narrow_to(detail::divide_up(length, usual_spacing));
    if (verdict.passed()) {  // That was its rounding.
      spacing = usual_spacing;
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
