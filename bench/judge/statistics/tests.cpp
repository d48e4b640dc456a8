// The inputs on which a statistic's faults must show. An honest kernel may round at every term even
// on integers, as Welford's method does, so each input has only a few terms that count.
#include <algorithm>

#include "judge/judge.hpp"
#include "judge/statistics/statistic.hpp"

namespace dotbench::bench {
namespace {

// What so few terms may cost, in units of the accumulator's roundoff.
constexpr int kRoundingsOfFewTerms = 64;
constexpr int kPlantedTerms = 4;
constexpr int kMostPlantedOutputs = 8;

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

}  // namespace

// Each of their additions may err by the roundoff of their sum.
Index Statistic::few_terms(const ErrorModel& model) {
  const int of_sums = -std::ilogb(accumulator_roundoff(model)) / 2 - 3;
  return Index{1} << std::max(std::min(of_sums, format_of(model.result).precision - 6), 2);
}

Recipe Statistic::structure_recipe(const Problem& problem, const ErrorModel& model,
                                   Index pass) const {
  constexpr Index kStep = 0x3c6ef373;  // As in a plain sum's.
  const Index length = extent_of(problem).length;
  const Index few = few_terms(model);
  Recipe recipe;
  recipe.data = Data::balanced_integers;
  recipe.magnitude = 4 * length <= few ? 2 : 1;
  recipe.pass = pass * kStep;
  while ((length >> recipe.period_bits) > few) ++recipe.period_bits;
  return recipe;
}

Index Statistic::covering_passes(const Problem& problem, const ErrorModel& model) const {
  return Index{1} << structure_recipe(problem, model, 0).period_bits;
}

bool Statistic::shows_every_term(const Problem& integers, const Reference& reference,
                                 const ErrorModel& model, Index entry, double value) const {
  const SumSizes& sums = reference.sums[entry];
  const long double error = std::fabs(value - reference.kahan[entry]);
  const auto worst_case = bound(integers, model, sums, reference.kahan[entry]);
  if (!worst_case || !(error <= *worst_case)) return !worst_case;
  // A stride of zero leaves no room for zeros, and narrow sums round even a few integers.
  return error <= slack_on_integers(sums, count_of(integers)) || repeats_within_a_sum(integers) ||
         accumulator_roundoff(model) > std::ldexp(1.0L, -format_of(Type::f32).precision) ||
         error <= bound_on_few_terms(*this, integers, model, reference, entry);
}

// Two neighbours of opposite sign leave the mean at zero. A running mean still rounds them at each
// later zero, so it is enough to keep them well at one end.
Verdict Statistic::test_precision(const Problem& problem, const ErrorModel& model, int probes,
                                  const CallOnZeros& call) const {
  const Count count = count_of(problem);
  if (count.terms < 2 || repeats_within_a_sum(problem)) return {};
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
      for (const int i : {0, 1}) {
        const TermPositions at = term(problem, output, first + i);
        edits.push_back({Side::x, at.x, {x[i], 0}});
        if (reads_y) edits.push_back({Side::y, at.y, {y[i], 0}});
      }
      verdict.value = {call(edits)[output]};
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

// They are so large that all the other terms, and any rounding of those, hardly count.
Change Statistic::large_terms(const Problem& problem, const Reference& reference,
                              const ErrorModel& model, Random& random) const {
  constexpr long double kLeastLead = 1 << 14;  // Of a large square, over the sum of the others.
  if (!is_unshared(problem, Side::x) || (reads_y && !is_unshared(problem, Side::y))) return {};
  const Extent extent = extent_of(problem);
  const FloatFormat inputs = input_format(model, problem.type);
  const ElementReader x(problem, Side::x);
  const ElementReader y(problem, second_side(problem));
  // Each later term of a running mean errs by no more than its own size.
  const long double of_sums = 16 * std::sqrt(accumulator_roundoff(model)) + 64 / kLeastLead;
  Change change;
  for (int turn = 0; turn < kMostPlantedOutputs; ++turn) {
    const Index output = random.below(extent.outputs);
    if (change.answers.count(output) != 0) continue;
    const long double square = std::max(kLeastLead * reference.magnitude[output], 1.0L);
    if (!std::isfinite(reference.exact[output]) ||
        !(16 * kPlantedTerms * square <
          std::ldexp(1.0L, narrower_format(model).greatest_exponent)) ||
        !(std::sqrt(square) < std::ldexp(1.0L, inputs.greatest_exponent))) {
      return {};
    }
    const auto large = [&](long double share) {
      const long double size = share * std::sqrt(square) * (3 + random.significand(53)) / 4;
      return round_to(problem.type, static_cast<double>(random.coin() ? size : -size));
    };
    SumSizes sums = reference.sums[output];
    const auto add = [&](double of_x, double of_y, int sign) {
      for (const auto& [which, a, b] : products(1, {of_x, 0}, {of_y, 0})) {
        sums.value[which] += sign * static_cast<long double>(a) * b;
        if (sign > 0) sums.magnitude[which] += std::fabs(static_cast<long double>(a) * b);
      }
    };
    std::vector<Index> used;
    while (static_cast<Index>(used.size()) <
           std::min<Index>(kPlantedTerms, (extent.length + 1) / 2)) {
      const Index k = random.position(extent.length);
      if (std::count(used.begin(), used.end(), k) != 0) continue;
      used.push_back(k);
      const TermPositions at = term(problem, output, k);
      const double new_x = large(1);
      const double new_y = reads_y ? large(0.25) : new_x;
      add(x[at.x].re, y[at.y].re, -1);
      add(new_x, new_y, 1);
      change.edits.push_back({Side::x, at.x, {new_x, 0}});
      if (reads_y) change.edits.push_back({Side::y, at.y, {new_y, 0}});
    }
    const ExactSums exact = {sums.value[0], sums.value[1], sums.value[2]};
    const long double value = finished(exact, count_of(problem)).estimate();
    const auto tolerance = bound(problem, model, sums, value, of_sums);
    if (!tolerance) return {};
    // The sums were rounded to long double.
    change.answers[output] = {
        value, *tolerance + radius(sums, value, count_of(problem), {0, 0, 0x1p-58L})};
  }
  return change;
}

}  // namespace dotbench::bench
