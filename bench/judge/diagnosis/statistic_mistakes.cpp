// What the mistakes of several statistics share.
#include <algorithm>

#include "judge/diagnosis/mistakes.hpp"

namespace dotbench::bench::diagnosis {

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
    const double large = simulate(*products, cancelled, pairwise_order(), Type::f64, Type::f64);
    const bool is_narrow = size_of(products->element_type()) == 2 && number.step > 0;
    const Type steps = is_narrow ? products->element_type() : format;
    const double unit = ulp_of(large, format_of(steps));
    if (!(large > kLeastCancellation * exact)) return std::nullopt;

    double worst = 0;
    bool is_matched = false;
    for (const SummationOrder& order : comparison.answer.orders) {
      if (order.own != nullptr) continue;
      const double value = simulate(*products, formula, order, format, steps);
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

}  // namespace dotbench::bench::diagnosis
