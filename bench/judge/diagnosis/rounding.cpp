#include "judge/diagnosis/rounding.hpp"

#include <algorithm>
#include <set>

#include "model/names.hpp"

namespace dotbench::bench::diagnosis {
namespace {

constexpr double kChanceForOrders = 0.05;

template <class Holds>
bool for_every_entry(const Claim& claim, Holds&& holds) {
  for (Index entry = 0; entry < static_cast<Index>(claim.size()); ++entry) {
    if (!holds(entry)) return false;
  }
  return true;
}

// A real implementation is one more order, after the simulated ones.
class Orders {
 public:
  Orders(const Comparison& comparison, const std::vector<KnownResult>& known)
      : answer_(comparison.answer) {
    for (const KnownResult& result : known) {
      const auto is_finite = [](double value) { return std::isfinite(value); };
      if (std::all_of(result.value.begin(), result.value.end(), is_finite))
        known_.push_back(&result);
    }
  }

  std::size_t size() const { return answer_.orders.size() + known_.size(); }
  bool is_known(std::size_t o) const { return o >= answer_.orders.size(); }
  bool is_poor(std::size_t o) const { return !is_known(o) && answer_.orders[o].poor; }

  std::string name(std::size_t o) const {
    return is_known(o) ? "that of the variant " + known(o).variant : answer_.orders[o].name;
  }
  double value(std::size_t o, Index entry) const {
    return is_known(o) ? known(o).value[entry] : answer_.spreads[entry].values[o];
  }

 private:
  const KnownResult& known(std::size_t o) const { return *known_[o - answer_.orders.size()]; }

  const RightAnswer& answer_;
  std::vector<const KnownResult*> known_;
};

// An order that gives the very number is preferred to one that only prints the same.
std::optional<std::size_t> find_order(const Orders& orders, const Claim& claim, bool to_the_bit) {
  for (std::size_t o = 0; o < orders.size(); ++o) {
    const auto gives = [&](Index entry) {
      const double value = orders.value(o, entry);
      return to_the_bit ? identical(claim[entry].value, value) : claim[entry].matches(value);
    };
    if (for_every_entry(claim, gives)) return o;
  }
  return std::nullopt;
}

// How likely another order is to give what this one, or a commoner one, gives.
double chance_of_order(const Comparison& comparison, const Claim& claim, const Orders& orders,
                       std::size_t order) {
  double chance = 1;
  for (Index entry = 0; entry < comparison.entries(); ++entry) {
    const double value = orders.value(order, entry);
    const double exact = comparison.answer.exact[entry];
    if (identical(value, exact)) continue;
    if (!std::isfinite(value)) return 0;
    const double error = std::fabs(value - exact);
    std::set<double> rivals;
    for (std::size_t o = 0; o <= order; ++o) {
      const double other = orders.value(o, entry);
      if (std::fabs(other - value) <= error) rivals.insert(other);
    }
    const double width = std::max(step_of(value), 2 * claim[entry].slack);
    chance *= std::min(1.0, static_cast<double>(rivals.size()) * width / error);
  }
  return chance;
}

std::string order_in_16_bits(const RightAnswer& answer, const Claim& claim) {
  const Type type = answer.problem.type;
  if (size_of(type) != 2) return "";
  const auto gives = [&](double Spread::*result) {
    return for_every_entry(claim, [&](Index entry) {
      const double wide = answer.spreads[entry].*result;
      const double narrow = round_to(type, wide);
      return claim[entry].matches(std::isinf(narrow) ? wide : narrow);
    });
  };
  if (gives(&Spread::exact)) return "any, with the result rounded to " + name_of(type);
  if (!gives(&Spread::of_narrow_products)) return "";
  return "any, with each product and the result rounded to " + name_of(type);
}

// Sorted terms err so much that their orders count only for a value beside their own.
std::string sorted_order(const Comparison& comparison, bool to_the_bit) {
  const RightAnswer& answer = comparison.answer;
  const std::vector<NamedResult>& orders = answer.sorted_results(comparison.worst);
  for (std::size_t o = 0; o < orders.size(); ++o) {
    const auto gives = [&](Index entry) {
      const double value = answer.sorted_results(entry)[o].value;
      return to_the_bit ? value == comparison.claim[entry].value
                        : answer.spreads[entry].is_beside(comparison.claim[entry], value);
    };
    if (gives(comparison.worst) && for_every_entry(comparison.claim, gives)) return orders[o].name;
  }
  return "";
}

// The one whose error is most like the claim's.
std::string likeliest_poor_order(const Comparison& comparison) {
  const Spread& spread = comparison.answer.spreads[comparison.worst];
  const double error = comparison.error(comparison.worst);
  std::string name = "the positive and the negative terms added apart";
  double least = HUGE_VAL;
  for (std::size_t o = 0; o < spread.values.size(); ++o) {
    const double own = std::fabs(spread.values[o] - spread.exact);
    const double distance = std::fabs(std::log(own / error));
    // Of several that err alike, the commoner comes first.
    const bool is_better = (kMargin + 1) * own >= error && distance < least - 0.2;
    if (!comparison.answer.orders[o].poor || !is_better) continue;
    least = distance;
    name = comparison.answer.orders[o].name;
  }
  return name;
}

}  // namespace

Rounding find_rounding(const Comparison& comparison, const Claim& printed,
                       const std::vector<KnownResult>& known) {
  const RightAnswer& answer = comparison.answer;
  const Claim& claim = comparison.claim;
  const Orders orders(comparison, known);
  Rounding rounding;
  std::optional<std::size_t> order = find_order(orders, printed, true);
  rounding.to_the_bit = order.has_value();
  if (!order) order = find_order(orders, printed, false);
  if (order && chance_of_order(comparison, printed, orders, *order) <= kChanceForOrders) {
    rounding.order = orders.name(*order);
  }
  rounding.explains = order.has_value();
  if (rounding.order.empty()) rounding.order = order_in_16_bits(answer, printed);

  if (for_every_entry(claim, [&](Index entry) {
        return answer.spreads[entry].admits_without_poor_orders(claim[entry]);
      })) {
    rounding.explains = true;
  } else if (order) {
    if (orders.is_poor(*order)) rounding.poor_order = orders.name(*order);
    if (rounding.to_the_bit) rounding.order = orders.name(*order);
  } else {
    rounding.order = sorted_order(comparison, true);
    rounding.poor_order = rounding.order.empty() ? sorted_order(comparison, false) : rounding.order;
    const auto admits = [&](Index entry) { return answer.spreads[entry].admits(claim[entry]); };
    if (rounding.poor_order.empty() && for_every_entry(claim, admits)) {
      rounding.poor_order = likeliest_poor_order(comparison);
    }
    rounding.explains = !rounding.poor_order.empty();
  }
  if (!rounding.explains) rounding.order.clear();
  return rounding;
}

}  // namespace dotbench::bench::diagnosis
