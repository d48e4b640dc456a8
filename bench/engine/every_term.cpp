// A 16-bit result can show only a few terms of a long sum at once. So each call has a few ones
// among zeros, evenly spaced, and costs no more to set up than writing those.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/case_runner.hpp"
#include "judge/judge.hpp"
#include "judge/precision.hpp"
#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

// These get more time, so that what they find does not depend on how busy the machine is.
constexpr Index kFirstCalls = 16;
constexpr double kFirstCallsSeconds = 2;
// With random signs, so many times more ones still keep every sum within a bfloat16's 256.
constexpr Index kDenserWithSigns = 8;

// The terms first, first + step and so on, of every sum that has them.
struct Ones {
  Index first = 0;
  Index step = 1;
  Index count = 0;
  bool has_signs = false;

  double value(Index i) const { return has_signs && scramble(first + i * step) % 2 == 0 ? -1 : 1; }
  Index count_within(Index length) const {
    return std::min(count, detail::divide_up(std::max<Index>(length - first, 0), step));
  }
  Ones lower_half() const { return {first, step, count / 2, has_signs}; }
  Ones upper_half() const { return {first + count / 2 * step, step, count - count / 2, has_signs}; }
};

Edits edits_for(const Problem& problem, const Ones& ones) {
  const Operation& op = operation(problem.op);
  const Extent extent = extent_of(problem);
  Edits edits;
  for (Index output = 0; output < extent.outputs; ++output) {
    for (Index i = 0; i < ones.count_within(extent.length_of(output)); ++i) {
      const TermPositions at = op.term(problem, output, ones.first + i * ones.step);
      edits.push_back({Side::x, at.x, {ones.value(i), 0}});
      if (op.reads_y) edits.push_back({Side::y, at.y, {1, 0}});
    }
  }
  return edits;
}

Reference reference_for(const Problem& problem, const Ones& ones) {
  const Extent extent = extent_of(problem);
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

Verdict CaseRunner::count_every_term(const ErrorModel& model, double seconds) {
  if (!is_unshared(problem_, Side::x) && !is_unshared(problem_, Side::y)) return {};
  const Problem zeros = zeros_like(problem_);
  load(zeros);
  const auto call_on = [&](const Ones& ones) {
    placed_.edit(edits_for(zeros, ones));
    return call_once([&](Values value) {
      return judge_integers(zeros, reference_for(zeros, ones), model, std::move(value));
    });
  };
  const Index length = extent_of(problem_).longest();
  const bool has_signs = model.result == Scalar::bf16 && !model.lower &&
                         operation(problem_.op).has_signed_terms && is_unshared(problem_, Side::x);
  const Index spacing =
      judged(problem_.op).covering_passes(problem_, model) / (has_signs ? kDenserWithSigns : 1);
  const Index turn = Random(problem_.recipe.seed).below(spacing);
  const Stopwatch clock;
  for (Index pass = 0; pass < spacing; ++pass) {
    if (clock.seconds() > (pass < kFirstCalls ? kFirstCallsSeconds : seconds)) return {};
    const Index first = (turn + with_bits_reversed(pass, spacing)) % spacing;
    Ones ones{first, spacing, detail::divide_up(std::max<Index>(length - first, 0), spacing),
              has_signs};
    const Verdict verdict = call_on(ones);
    if (verdict.passed()) continue;
    while (ones.count > 1)
      ones = call_on(ones.lower_half()).failed() ? ones.lower_half() : ones.upper_half();
    Verdict alone = call_on(ones);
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
