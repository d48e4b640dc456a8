// The inputs on which a statistic's faults must show. An honest kernel may round at every term even
// on integers, as Welford's method does, so each input has only a few terms that count.
#include <algorithm>

#include "judge/bound.hpp"
#include "judge/statistics/statistic.hpp"
#include "judge/structure.hpp"

namespace dotbench::bench {
namespace {

// What so few terms may cost, in units of the accumulator's roundoff.
constexpr int kRoundingsOfFewTerms = 64;
constexpr Index kMostOnes = 1 << 15;

// The same bound for a method without weaknesses, on sums that are all but exact.
long double bound_on_few_terms(const Statistic& statistic, const Problem& problem, ErrorModel model,
                               const Reference& reference, Index entry) {
  const bool any_order = model.summation != Summation::chain;
  const Index depth = any_order ? extent_of(problem).length : model.depth;
  model.summation = Summation::chain;
  model.depth = std::min<Index>(depth, kRoundingsOfFewTerms);
  return statistic.bound(problem, model, reference.sums[entry], reference.kahan[entry])
      .value_or(HUGE_VALL);
}

// Whether two terms of one result may read the same element.
bool repeats_within_a_sum(const Problem& problem) {
  for (const Side side : {Side::x, second_side(problem)}) {
    const Layout& layout = array_of(problem, side).layout;
    for (int d = 0; d < layout.rank; ++d) {
      const bool is_reduced = !problem.axis || problem.axis.has(d);
      if (is_reduced && layout.shape[d] > 1 && layout.strides[d] == 0) return true;
    }
    if (may_overlap(layout)) return true;
  }
  return false;
}

// So many terms of 1 can be told apart in the result of any honest kernel. Each of their additions
// may err by the roundoff of their sum.
Index few_terms(const ErrorModel& model) {
  const int of_sums = -std::ilogb(accumulator_roundoff(model)) / 2 - 3;
  return Index{1} << std::max(std::min(of_sums, format_of(model.result).precision - 6), 2);
}

// As Generator's balanced integers are.
std::pair<double, double> balanced_one(Index position, Index step) {
  const double x = position / step % 2 == 0 ? -1 : 1;
  return {x, position / step % 3 == 1 ? -x : 2 * x};
}

}  // namespace

Recipe Statistic::structure_recipe(const Problem& problem, const ErrorModel& model,
                                   Index pass) const {
  const Index length = extent_of(problem).length;
  const Index few = few_terms(model);
  Recipe recipe;
  recipe.data = Data::balanced_integers;
  recipe.magnitude = 4 * length <= few ? 2 : 1;
  recipe.pass = pass * kPassStep;
  while ((length >> recipe.period_bits) > few) ++recipe.period_bits;
  return recipe;
}

Verdict Statistic::judge_integers(const Problem& integers, const Reference& reference,
                                  const ErrorModel& model, Values values) const {
  return verdict_on_integers(
      integers, reference, std::move(values), [&](Index entry, double value) {
        const SumSizes& sums = reference.sums[entry];
        const long double error = std::fabs(value - reference.kahan[entry]);
        const auto worst_case = bound(integers, model, sums, reference.kahan[entry]);
        if (!worst_case || !(error <= *worst_case)) return !worst_case;
        // A stride of zero leaves no room for zeros, and narrow sums round even a few integers.
        return error <= slack_on_integers(sums, count_of(integers)) ||
               repeats_within_a_sum(integers) ||
               accumulator_roundoff(model) > std::ldexp(1.0L, -format_of(Type::f32).precision) ||
               error <= bound_on_few_terms(*this, integers, model, reference, entry);
      });
}

// Most kernels round far less than they may, and so can take many more at once.
std::optional<Ones> Statistic::ones(const Problem& problem, const ErrorModel& model) const {
  if (!has_free_terms(problem) || repeats_within_a_sum(problem)) return std::nullopt;
  Ones made{balanced_one, Index{1} << structure_recipe(problem, model, 0).period_bits};
  while (size_of(model.result) > 2 && made.step > 1 &&
         2 * extent(problem).terms() / made.step <= kMostOnes) {
    made.step /= 2;
  }
  return made;
}

Reference Statistic::reference_of_ones(const Problem& problem, const Ones& ones) const {
  Values x(ones.count);
  Values y(ones.count);
  for (Index i = 0; i < ones.count; ++i) std::tie(x[i], y[i]) = ones[i];
  return reference_of(x, y, count_of(problem), problem.type, extent(problem).outputs);
}

// Two neighbours of opposite sign leave the mean at zero. A running mean still rounds them at each
// later zero, so it is enough to keep them well at one end.
Verdict Statistic::test_precision(const Problem& problem, const ErrorModel& model, int probes,
                                  const CallKernel& call) const {
  const Count count = count_of(problem);
  if (count.terms < 2 || extent(problem).outputs == 0 || !has_free_terms(problem) ||
      repeats_within_a_sum(problem))
    return {};
  const FloatFormat inputs = input_format(model, problem.type);
  Random random(scramble(problem.recipe.seed));
  for (int number = 0; number < probes; ++number) {
    const int exponent = 4 * random.between(-1, 1);
    const auto number_of = [&] {
      return std::ldexp(random.significand(inputs.precision), exponent);
    };
    const double a = number_of();
    const double near = a - 3 * ulp_of(a, inputs);
    Values x = {a, -a};
    Values y = number % 3 == 2 ? Values{near, -near} : Values{number_of(), -number_of() / 4};
    if (reads_y && number % 3 == 1) std::swap(x, y);
    const Index output = random.below(extent_of(problem).outputs);
    const Reference reference = reference_of(x, reads_y ? y : x, count, problem.type);
    const long double allowed = bound_on_few_terms(*this, problem, model, reference, 0);
    Verdict verdict{Kind::loses_bits, "", {}, reference.exact};
    for (const Index first : {count.terms - 2, Index{0}}) {
      Edits edits;
      for (const int i : {0, 1})
        write_term(*this, term(problem, output, first + i), {x[i], y[i]}, edits);
      verdict.value = {call(zeros_like(problem), edits)[output]};
      if (std::fabs(verdict.value[0] - reference.kahan[0]) <= allowed) verdict.kind = Kind::right;
      if (verdict.passed()) break;
    }
    if (verdict.passed()) continue;
    const bool is_close = std::fabs(verdict.value[0] / verdict.exact[0] - 1) < 1.0 / 16;
    verdict.evidence = describe_mismatch(problem, verdict, 0);
    if (number % 3 == 2 && reads_y) {
      verdict.evidence.insert(0, "where x and y nearly agree, it ");
    } else if (is_close) {
      verdict.evidence.insert(0, "on two terms among zeros, it ");
    } else {
      verdict.kind = Kind::wrong_among_zeros;
    }
    return verdict;
  }
  return {};
}

}  // namespace dotbench::bench
