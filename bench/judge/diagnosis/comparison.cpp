#include "judge/diagnosis/comparison.hpp"

#include <algorithm>
#include <set>

#include "model/problem.hpp"

namespace dotbench::bench::diagnosis {
namespace {

// The total width of the values that would agree with a spread as closely as `number` does.
double width_of_agreement(const Spread& spread, const PrintedNumber& number) {
  const auto width = [&](double value) {
    const double distance = std::fabs(value - number.value);
    return spread.ulp + (distance == 0 ? 0 : 2 * std::max(distance, number.slack));
  };
  // The commonest orders come first, so a match with an early one counts for more.
  std::set<double> seen;
  double least = width(spread.exact);
  for (const double value : spread.values) {
    if (!std::isfinite(value) || !seen.insert(value).second) continue;
    least = std::min(least, 2 * static_cast<double>(seen.size()) * width(value));
  }
  return least;
}

}  // namespace

RightAnswer::RightAnswer(const Problem& problem, Values exact, std::optional<LaunchShape> launch)
    : problem(problem), exact(std::move(exact)), launch(launch) {
  if (operation(problem.op).gives_index()) return;
  orders = common_orders(extent_of(problem).terms() * parts_of(problem.type), launch);
  const Computation right(problem);
  for (Index entry = 0; entry < result_entries(problem); ++entry) {
    spreads.emplace_back(Products(right, entry), orders);
  }
}

void keep_better(std::optional<Fit>& best, std::optional<Fit> other) {
  if (other && (!best || other->chance < best->chance)) best = std::move(other);
}

// A wrong sum rounds about as badly, for its magnitude, as the right one.
bool Comparison::may_fit(Index entry, const Estimate& estimate) const {
  if (!std::isfinite(estimate.sum)) return true;
  const Spread& right = answer.spreads[entry];
  const double unit = std::ldexp(1.0, -format_of(real_type(problem().type)).precision);
  const long double share = right.magnitude > 0 ? right.radius / right.magnitude : 0;
  return std::fabs(claim[entry].value - estimate.sum) <=
         claim[entry].slack + (4 * share + 64 * unit) * estimate.magnitude;
}

std::optional<Fit> Comparison::fit(const Computation& wrong, std::string detail,
                                   double rivals) const {
  if (operation(problem().op).gives_index()) {
    const auto position = static_cast<double>(find_position(wrong.problem));
    if (position != claim[0].value || position == answer.exact[0]) return std::nullopt;
    return Fit{std::move(detail)};
  }
  double chance = rivals;
  bool differs = false;
  for (Index entry = 0; entry < static_cast<Index>(claim.size()); ++entry) {
    const Products products(wrong, entry);
    if (!may_fit(entry, products.estimate())) return std::nullopt;
    const Spread spread(products, answer.orders);
    if (!spread.admits(claim[entry])) return std::nullopt;
    if (identical(spread.exact, answer.exact[entry])) continue;
    differs = true;
    // Agreeing on an infinity or NaN says little: many mistakes give those.
    const bool finite = std::isfinite(spread.exact) && std::isfinite(claim[entry].value);
    const double scale = std::isfinite(error(entry)) ? error(entry) : std::fabs(spread.exact);
    chance *= finite ? std::min(1.0, width_of_agreement(spread, claim[entry]) / scale) : 0.25;
  }
  if (!differs) return std::nullopt;
  return Fit{std::move(detail), chance};
}

Index find_position(const Problem& problem, Search search) {
  const ElementReader x(problem, Side::x);
  const double sign = operation(problem.op).reduction == Reduction::largest ? 1 : -1;
  const Index size = problem.x.layout.size();
  Index position = std::min<Index>(size, 1);
  std::optional<double> best;
  for (Index i = 0; i < size; ++i) {
    const Complex<double> z = x[i];
    double value = round_to(real_type(problem.type), std::fabs(z.re) + std::fabs(z.im));
    if (search.measure == Search::Measure::signed_value) value = z.re;
    if (search.measure == Search::Measure::modulus) value = std::hypot(z.re, z.im);
    if (std::isnan(value)) continue;
    if (!best || sign * value > *best || (search.last_on_ties && sign * value == *best)) {
      best = sign * value;
      position = i + 1;
    }
  }
  return position;
}

}  // namespace dotbench::bench::diagnosis
