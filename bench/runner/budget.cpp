#include "runner/budget.hpp"

#include <algorithm>

namespace dotbench::bench {
namespace {

constexpr Index kFirstProbeTerms = 1024;
// A call that takes more than this share of the budget is not mostly overhead.
constexpr double kTellingShare = 0.25;
// Contention can grow with the square of the size, so no probe leaps far.
constexpr double kLongestLeap = 16;

}  // namespace

double Pace::seconds_for(Index other_terms) const {
  if (other_terms <= terms) return seconds;
  return seconds * static_cast<double>(other_terms) /
         static_cast<double>(std::max<Index>(terms, 1));
}

Forecast forecast(Index terms, double budget, std::optional<Pace> known, const Probe& probe) {
  Pace pace = known && known->terms <= terms ? *known : probe(std::min(terms, kFirstProbeTerms), 0);
  while (pace.seconds_for(terms) > budget) {
    if (pace.seconds > kTellingShare * budget) return {false, pace.seconds_for(terms), pace};
    const double leap = std::min(budget / 2 / pace.seconds, kLongestLeap);
    const auto next =
        static_cast<Index>(static_cast<double>(std::max<Index>(pace.terms, 1)) * leap);
    const Pace longer = probe(std::min(next, terms), pace.seconds_for(next));
    if (longer.terms <= pace.terms) return {false, pace.seconds_for(terms), pace};
    pace = longer;
  }
  return {true, pace.seconds_for(terms), pace};
}

int sample_count(double cost, bool leading, std::optional<double> allowance) {
  if (allowance) return static_cast<int>(std::clamp(*allowance / cost, 1.0, 10'000.0));
  if (!leading) return static_cast<int>(std::clamp(0.005 / cost, cost < 0.005 ? 3.0 : 1.0, 15.0));
  const double least = cost < 0.01 ? 7 : cost < 0.05 ? 3 : 1;
  return static_cast<int>(std::clamp(0.02 / cost, least, 30.0));
}

}  // namespace dotbench::bench
