// The sum of x, divided by the number of its terms. An honest kernel may divide the sum, multiply
// it by 1 / n, divide each term first, or keep a running mean.
#include <fmt/format.h>

#include <set>

#include "judge/bound.hpp"
#include "judge/diagnosis/mistakes.hpp"
#include "judge/structure.hpp"
#include "operations/bases.hpp"

namespace dotbench::bench {
namespace {

using namespace diagnosis;  // NOLINT(google-build-using-namespace)

// What a mean may spend on dividing, and on weighing partial means where they merge.
constexpr int kRoundings = 16;

struct Quotient : Finish {
  explicit Quotient(Index terms) : count(terms) { rounds = true; }
  Index count;

  long double of(long double sum) const override { return sum / count; }
  long double sum_behind(long double mean) const override { return mean * count; }
  double in_double(double sum) const override { return sum / static_cast<double>(count); }
  float rounded(const ExactSum<float>& sum) const override { return divided(sum); }
  double rounded(const ExactSum<double>& sum) const override { return divided(sum); }
  long double slope(long double /*mean*/) const override { return of(1); }

  // Long division. The lowest bit lies far below the result's last, and stands for any remainder.
  template <class Real>
  Real divided(ExactSum<Real> sum) const {
    using Fixed = detail::FixedPoint<Real>;
    __extension__ using Wide = __int128;
    Fixed::carry(sum.words);
    const int sign = sum.words[Fixed::kDigits - 1] < 0 ? -1 : 1;
    Fixed::carry(sum.words, sign);
    Wide rest = 0;
    for (int d = Fixed::kDigits - 1; d >= 0; --d) {
      rest = (rest << Fixed::kDigitBits) + sum.words[d];
      sum.words[d] = static_cast<std::int64_t>(rest / count);
      rest -= Wide{sum.words[d]} * count;
    }
    sum.words[0] |= rest != 0 ? 1 : 0;
    Fixed::carry(sum.words, sign);
    return sum.round();
  }

  // A running mean rounds up to three times at each term, and a term that is divided first may
  // underflow. The sum may also be stored as a result before it is divided.
  ErrorShares error(ErrorShares of_sum, const Arithmetic& arithmetic) const override {
    const long double extra = growth(arithmetic.roundoff, kRoundings);
    const long double g = of_sum.of_magnitude;
    return {arithmetic.in_any_order ? std::expm1(3 * std::log1p(g) + std::log1p(extra)) : g,
            extra + arithmetic.result_roundoff, of_sum.floor + arithmetic.lost_per_product};
  }

  // A running mean rounds them again at every later term. Past this share, coarser_model sees to
  // it.
  long double error_of_large_terms(int products, long double roundoff) const override {
    return (products + kRoundings) * roundoff + std::min(3 * count * roundoff, 0x1p-10L);
  }

  long double squared_partials(long double of_sums, long double /*terms*/,
                               long double /*sum*/) const override {
    return of(of(of_sums));
  }

  // A 16-bit result is rounded only a few times, since the sum is kept in a float.
  int spare_bits(const ErrorModel& model) const override {
    return size_of(model.result) == 2 && !model.lower ? 3 : kSpareBits;
  }

  // That is at most half a unit of the sum.
  bool shows_exact_sum(double value, double exact, long double magnitude,
                       const ErrorModel& model) const override {
    const FloatFormat format = narrower_format(model);
    const long double most =
        std::ldexp(std::max(magnitude, 1.0L), spare_bits(model) - 1 - format.precision);
    return std::fabs(value - exact) <= of(most) + ulp_of(0, format);
  }
};

// A kernel that adds first returns a whole number of n-ths, whichever terms it loses or repeats.
bool adds_integers_exactly(const Problem& problem, const ErrorModel& model,
                           const CallKernel& call) {
  constexpr int kTrials = 12;  // A running mean that is rescaled is often drawn to one too.
  const auto n = static_cast<long double>(extent_of(problem).length);
  Problem integers = structure_problem(problem, model, 0);
  for (int trial = 0; trial < kTrials; ++trial, ++integers.recipe.seed) {
    for (const double mean : call(integers, {})) {
      if (std::fabs(mean - std::round(mean * n) / n) > 2.5 * ulp_of(mean, narrower_format(model)))
        return false;
    }
  }
  return true;
}

enum class Way : std::uint8_t { faulty, divides_each_term, running };

// Tries one term among zeros, at several places. A running mean rounds it at each later zero, and
// so keeps it well only at one end.
Way way_of_kernel(const Problem& problem, const ErrorModel& model, const CallKernel& call) {
  constexpr Index kLastPlace = 7;
  if (!is_unshared(problem, Side::x)) return Way::running;
  const Index n = extent_of(problem).length;
  const FloatFormat format = narrower_format(model);
  const ErrorBound worst_case(model, problem);
  Random random(problem.recipe.seed);
  std::set<Index> well_kept;
  for (Index place = 0; place <= kLastPlace; ++place) {
    const double x = random.significand(input_format(model, problem.type).precision);
    const Index at = operation(problem.op).term(problem, 0, (n - 1) * place / kLastPlace).x;
    const Values got = call(zeros_like(problem), {{Side::x, at, {x, 0}}});
    const double exact = x / static_cast<double>(n);
    const double error = got.empty() ? kNotMeasured : std::fabs(got[0] - exact);
    if (error <= std::ldexp(2 * kRoundings * exact, -format.precision) + ulp_of(0, format)) {
      well_kept.insert(place);
    } else if (!(error <= worst_case.of(x, exact).value_or(HUGE_VALL)) || got[0] == 0) {
      return Way::faulty;
    }
  }
  if (well_kept.count(0) + well_kept.count(kLastPlace) == 0) return Way::faulty;
  return well_kept.size() > kLastPlace ? Way::divides_each_term : Way::running;
}

double running_mean(const Products& products) {
  return products.visit([&](const auto& factors) -> double {
    using Real = std::decay_t<decltype(*factors.x)>;
    Real mean = 0;
    for (Index i = 0; i < factors.size; ++i)
      mean += (factors.x[i] - mean) / static_cast<Real>(i + 1);
    return static_cast<Real>(products.finish().of(static_cast<long double>(mean) * factors.size));
  });
}

double each_term_divided(const Products& products) {
  return products.visit([&](const auto& factors) -> double {
    std::decay_t<decltype(*factors.x)> mean = 0;
    for (Index i = 0; i < factors.size; ++i) mean += products.result_of(factors.x[i]);
    return mean;
  });
}

std::optional<Fit> sum_overflows(const Comparison& comparison) {
  return fit_overflow(comparison, "the sum overflows {}, although the mean fits");
}

std::optional<Fit> wrong_count(const Comparison& comparison) {
  const Extent extent = extent_of(comparison.problem());
  const Index n = extent.length;
  std::set<Index> counts = {n - 1, n + 1, extent.outputs, extent.terms()};
  for (Index block = 4; block <= 8192 || block < 2 * n; block *= 2)
    counts.insert(detail::divide_up(n, block) * block);
  const long double sum = comparison.sum_behind(comparison.answer.exact[comparison.worst]);
  const auto distance = [&](Index count) {
    return count == 0 ? HUGE_VALL
                      : std::fabs(sum / count - comparison.claim[comparison.worst].value);
  };
  Computation wrong(comparison.problem());
  const Index count = *std::min_element(
      counts.begin(), counts.end(), [&](Index a, Index b) { return distance(a) < distance(b); });
  if (count <= 1) return std::nullopt;  // That is the sum, which is another question.
  wrong.finished_as = count;
  return comparison.fit(wrong, fmt::format("the sum of {} terms was divided by {}", n, count),
                        count == n - 1 ? 1 : 4);
}

struct Mean : SumOfElements {
  Mean() {
    name = "mean";
    takes_empty = false;
    revealing_data = {Data::uniform, Data::ill_conditioned, Data::positive, Data::wide_range};
    wrong_finishes = {{"it returns the sum: divide by n", [](double sum, double) { return sum; }},
                      {"it divides by n - 1, and a mean by n",
                       [](double sum, double n) { return sum / (n - 1); }}};
    exact_twin = Op::sum;
  }

  std::shared_ptr<const Finish> finish(Index length) const override {
    return std::make_shared<Quotient>(length);
  }

  // A running mean that has become infinite subtracts that from itself at the next term.
  bool allows_instead(const Problem& /*problem*/, double value, double exact) const override {
    return std::isinf(exact) && std::isnan(value);
  }

  std::optional<ErrorModel> coarser_model(const Problem& problem, const ErrorModel& model,
                                          const Verdict& failed,
                                          const CallKernel& call) const override {
    if (failed.is_wrong_on_integers() && adds_integers_exactly(problem, model, call)) return {};
    const Way way = way_of_kernel(problem, model, call);
    if (way == Way::faulty || (way != Way::running && failed.kind == Kind::wrong_when_timed))
      return {};
    // With b bits there are K = 2^(b - kSpareBits) integers, whose K roundings must count for no
    // more than kRoundings of b bits. A running mean has n of them.
    const int spare = std::ilogb(kRoundings) - std::ilogb(accumulator_roundoff(model));
    const int for_integers = (spare + Finish::kSpareBits) / 2;
    const int for_all_terms = std::max(spare - std::ilogb(2 * extent_of(problem).length - 1), 4);
    return keeping(way == Way::running ? std::min(for_integers, for_all_terms) : for_integers,
                   model, problem.type);
  }

  std::vector<Mistake> range_mistakes() const override {
    return {{"sum_overflows", kChanceForOneOutcome, sum_overflows,
             "Keep the sum in a wider type until it is divided, or divide each term first."}};
  }

  std::vector<Mistake> mistakes() const override {
    return {{"wrong_count", kChanceForOneOutcome, wrong_count,
             "Divide by the number of elements that were added: not by n - 1, a padded length or "
             "the length of another axis."}};
  }

  std::vector<SummationOrder> orders() const override {
    return {own_order("a running mean", running_mean),
            own_order("one loop over terms that are each divided first", each_term_divided)};
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::mean>() {
  return std::make_unique<Mean>();
}

}  // namespace dotbench::bench
