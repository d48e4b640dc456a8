#include "judge/statistics/simulation.hpp"

#include <algorithm>

namespace dotbench::bench {

using namespace diagnosis;  // NOLINT(google-build-using-namespace)

namespace {

Factors<double> elements_of(const Computation& computation, Index entry) {
  const auto kept = [&](double element) {
    if (computation.in_float) element = round_to(Type::f32, element);
    return computation.narrows != nullptr ? computation.narrows(element) : element;
  };
  Factors<double> elements;
  computation.for_each_term(entry, [&](Complex<double> x, Complex<double> y) {
    elements.own_x.push_back(kept(x.re));
    elements.own_y.push_back(kept(y.re));
  });
  for (Values* values : {&elements.own_x, &elements.own_y})
    values->resize(values->size() + computation.padding);
  elements.read_own();
  return elements;
}

}  // namespace

StatisticElements::StatisticElements(const Statistic& statistic, const Computation& computation,
                                     Index entry)
    : Products(computation, elements_of(computation, entry)),
      count{computation.count(), computation.problem.ddof},
      statistic_(statistic) {}

// The magnitude is the result on the elements' magnitudes, where that removes a cancellation.
Estimate StatisticElements::estimate_of(const Values& of_x, const Values& of_y) const {
  const Simulator in;
  const double value = statistic_.formula(of_x, of_y, count, in);
  if (!statistic_.has_signed_terms) return {value, value};
  const auto magnitudes = [&](const Values& of) {
    return in.each(of, [&](std::size_t i) { return std::fabs(of[i]); });
  };
  const double magnitude = statistic_.formula(magnitudes(of_x), magnitudes(of_y), count, in);
  return {value, std::isnan(magnitude) ? 0 : magnitude};
}

Estimate StatisticElements::estimate(Narrowing narrows) const {
  const auto narrowed = [&](const Values& of) {
    return Simulator().each(of, [&](std::size_t i) { return narrows(of[i]); });
  };
  return estimate_of(narrowed(x()), narrowed(y()));
}

// With another count than it has terms, it is no statistic, and only the formula says what it is.
double StatisticElements::exact() const {
  if (count.terms != size()) return round_to(real_type(), static_cast<double>(estimate().sum));
  return statistic_.reference_of(x(), y(), count, real_type()).exact[0];
}

double StatisticElements::add_in_order(const SummationOrder& order) const {
  return simulate(*this, statistic_.formula, {order, real_type()});
}

double StatisticElements::add_in_16_bits(const SummationOrder& order, Type format) const {
  return simulate(*this, statistic_.formula, {order, format});
}

// Beside its simulated errors, any textbook method may cost it a few roundings.
void StatisticElements::measure(Spread& spread, const std::vector<SummationOrder>& orders) const {
  const Estimate whole = estimate();
  spread.magnitude = static_cast<double>(whole.magnitude);
  spread.may_be_nan = std::isnan(whole.sum);
  if (const Type type = element_type(); size_of(type) == 2) {
    const double narrow = simulate(*this, statistic_.formula, {pairwise_order(), Type::f32, type});
    if (std::fabs(narrow - spread.exact) <=
        std::ldexp(8 * spread.magnitude, -format_of(type).precision))
      spread.of_narrow_products = narrow;
  }
  double worst_of_libraries = 0;
  for (std::size_t o = 0; o < orders.size(); ++o) {
    const double error = std::fabs(spread.values[o] - spread.exact);
    if (!std::isfinite(error)) continue;
    spread.worst_error = std::max(spread.worst_error, error);
    if (!orders[o].poor) spread.worst_good_error = std::max(spread.worst_good_error, error);
    if (orders[o].of_libraries) worst_of_libraries = std::max(worst_of_libraries, error);
  }
  const SumSizes sums = statistic_.reference_of(x(), y(), count, Type::f64).sums[0];
  const long double u = std::ldexp(1.0L, -format_of(real_type()).precision);
  const auto few_roundings =
      static_cast<double>(statistic_.radius(sums, spread.exact, count, {2 * u, 4 * u, 0, true}));
  spread.good_radius = std::max(kMargin * spread.worst_good_error,
                                std::min(worst_of_libraries, spread.magnitude / 1000)) +
                       few_roundings + spread.ulp;
  spread.radius = std::max(kMargin * spread.worst_error + few_roundings, spread.good_radius);
}

double simulate(const Products& elements, Formula formula, const Simulator& in) {
  const auto& own = dynamic_cast<const StatisticElements&>(elements);
  return formula(own.x(), own.y(), own.count, in);
}

// The digits that such a formula leaves are noise, so only their size and their step can be
// foretold: both follow from the last place of the sums that cancel.
std::optional<Fit> fit_cancellation(const Comparison& comparison, Formula formula,
                                    Formula cancelled, const std::string& detail) {
  constexpr double kLeastCancellation = 32;
  constexpr double kChanceOfTheSize = kChanceForOneOutcome / 2;
  constexpr double kChanceOfANegativeResult = 1e-4;
  double chance = kChanceOfTheSize;
  bool cancels = false;
  for (Index turn = 0; turn < comparison.entries(); ++turn) {
    const Index entry = (comparison.worst + turn) % comparison.entries();
    const PrintedNumber& number = comparison.claim[entry];
    if (comparison.answer.spreads[entry].admits_without_poor_orders(number)) continue;
    const auto products = comparison.answer.products(entry);
    const Type format = products->real_type();
    const double exact = comparison.answer.exact[entry];
    const double large = simulate(*products, cancelled, {});
    const bool is_narrow = size_of(products->element_type()) == 2 && number.step > 0;
    const Type steps = is_narrow ? products->element_type() : format;
    const double unit = ulp_of(large, format_of(steps));
    if (!(large > kLeastCancellation * exact)) return std::nullopt;

    double worst = 0;
    bool is_matched = false;
    for (const SummationOrder& order : comparison.answer.orders) {
      if (order.own != nullptr) continue;
      const double value = simulate(*products, formula, {order, format, steps});
      is_matched = is_matched || number.matches(value);
      if (!order.poor) worst = std::max(worst, std::fabs(value - exact));
    }
    if (!is_matched && !(comparison.error(entry) <= kMargin * worst + 4 * unit))
      return std::nullopt;
    cancels = true;
    if (number.value < 0) chance = std::min(chance, kChanceOfANegativeResult);
    if ((is_matched || std::fmod(number.value, unit / 2) == 0) && number.value != 0) {
      const double step = ulp_of(number.value, format_of(format));
      chance = std::min(chance, 4 * std::max(step, 2 * number.slack) / unit);
    }
  }
  if (!cancels) return std::nullopt;
  return Fit{detail, chance};
}

}  // namespace dotbench::bench
