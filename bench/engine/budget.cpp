#include "engine/budget.hpp"

#include <algorithm>

namespace dotbench::bench {
namespace {

constexpr Index kFirstProbeTerms = 1024;
// A call that takes more than this share of the budget is not mostly overhead.
constexpr double kTellingShare = 0.25;
// Contention can grow with the square of the size, so no probe leaps far.
constexpr double kLongestLeap = 16;

}  // namespace

double CallCost::seconds_for(Index other_terms) const {
  if (other_terms <= terms) return seconds;
  return seconds * static_cast<double>(other_terms) /
         static_cast<double>(std::max<Index>(terms, 1));
}

CallCost forecast(Index terms, double budget, std::optional<CallCost> known, const Probe& probe) {
  CallCost cost =
      known && known->terms <= terms ? *known : probe(std::min(terms, kFirstProbeTerms), 0);
  while (cost.seconds_for(terms) > budget && cost.seconds <= kTellingShare * budget) {
    const double leap = std::min(budget / 2 / cost.seconds, kLongestLeap);
    const auto next =
        static_cast<Index>(static_cast<double>(std::max<Index>(cost.terms, 1)) * leap);
    const CallCost longer = probe(std::min(next, terms), cost.seconds_for(next));
    if (longer.terms <= cost.terms) break;
    cost = longer;
  }
  return cost;
}

int sample_count(double cost, bool leading, std::optional<double> allowance) {
  if (allowance) return static_cast<int>(std::clamp(*allowance / cost, 1.0, 10'000.0));
  if (!leading) return static_cast<int>(std::clamp(0.005 / cost, cost < 0.005 ? 3.0 : 1.0, 15.0));
  const double least = cost < 0.01 ? 7 : cost < 0.05 ? 3 : 1;
  return static_cast<int>(std::clamp(0.02 / cost, least, 30.0));
}

}  // namespace dotbench::bench
