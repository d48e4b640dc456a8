#include "judge/diagnosis/comparison.hpp"

#include <algorithm>
#include <set>

#include "dotbench/cpu/threads.hpp"
#include "model/problem.hpp"

namespace dotbench::bench::diagnosis {
namespace {

// The total width of the values that would agree with a spread as closely as `number` does.
double width_of_agreement(const Spread& spread, const PrintedNumber& number) {
  const auto width = [&](double value) {
    const double distance = std::fabs(value - number.value);
    return std::max(spread.ulp, number.step) +
           (distance == 0 ? 0 : 2 * std::max(distance, number.slack));
  };
  // The commonest orders come first, so a match with an early one counts for more.
  std::set<double> seen;
  double least = std::min(width(spread.exact), 2 * width(spread.of_narrow_products));
  for (const double value : spread.values) {
    if (!std::isfinite(value) || !seen.insert(value).second) continue;
    least = std::min(least, 2 * static_cast<double>(seen.size()) * width(value));
  }
  return least;
}

// Orders that err for the same reason end close together, so an honest value beside one of them
// might have fallen only in a narrow range.
double width_among_orders(const Spread& right, const PrintedNumber& number) {
  double nearest = HUGE_VAL;
  if (!right.admits(number)) return nearest;
  for (const double value : right.values)
    nearest = std::fmin(nearest, std::fabs(value - number.value));
  return 2 * nearest;
}

}  // namespace

RightAnswer::RightAnswer(const Problem& problem, Values exact, std::optional<LaunchShape> launch)
    : problem(problem), exact(std::move(exact)), launch(launch), finish(finish_of(problem)) {
  if (operation(problem.op).gives_index) return;
  orders = common_orders(problem, launch);
  // Each thread holds a copy of one sum's terms, so a few long sums take their turns.
  constexpr Index kFewestShared = 256;
  const Index entries = result_entries(problem);
  spreads.resize(entries);
  if (entries < kFewestShared) {
    for (Index entry = 0; entry < entries; ++entry) spreads[entry] = {*products(entry), orders};
    return;
  }
  const Computation right(problem);
  detail::host::parallel_for(
      entries, detail::host::team_for(0, static_cast<double>(extent_of(problem).terms())),
      [&](Index entry) {
        spreads[entry] = {*right.products(entry), orders};
      });
}

std::shared_ptr<const Products> RightAnswer::products(Index entry) const {
  if (!kept_products_ || kept_entry_ != entry) {
    kept_products_.reset();
    kept_products_ = Computation(problem).products(entry);
    kept_entry_ = entry;
  }
  return kept_products_;
}

const std::vector<NamedResult>& RightAnswer::sorted_results(Index entry) const {
  std::vector<NamedResult>& results = sorted_results_[entry];
  if (results.empty() && judged(problem.op).is_one_sum) results = add_sorted(*products(entry));
  return results;
}

void keep_better(std::optional<Fit>& best, std::optional<Fit> other) {
  if (other && (!best || other->chance < best->chance)) best = std::move(other);
}

Comparison::Comparison(const RightAnswer& answer, const Claim& claim)
    : answer(answer), claim(claim) {
  if (entries() < 2) return;
  std::pair<bool, double> furthest = {false, -1};
  for (Index entry = 0; entry < entries(); ++entry) {
    if (claim[entry].matches(answer.exact[entry])) continue;
    const Spread& spread = answer.spreads[entry];
    const double ratio = error(entry) / (claim[entry].slack + spread.good_radius + spread.ulp);
    const std::pair own = {!spread.admits(claim[entry]), std::isnan(ratio) ? HUGE_VAL : ratio};
    if (own <= furthest) continue;
    furthest = own;
    worst = entry;
  }
}

bool Comparison::is_all_zeros() const {
  const auto is_zero = [](const PrintedNumber& number) { return number.value == 0; };
  return std::all_of(claim.begin(), claim.end(), is_zero);
}

// A value far smaller than the right one might have been of any size, so its own size counts.
double Comparison::scale(Index entry) const {
  const double size = std::fabs(claim[entry].value);
  if (!std::isfinite(error(entry))) return size;
  return size == 0 ? error(entry) : std::min(error(entry), size);
}

double Comparison::resolution(Index entry) const {
  const PrintedNumber& number = claim[entry];
  const bool is_whole = number.value == std::floor(number.value) &&
                        (answer.spreads[entry].radius == 0 || number.slack == 0);
  const double ulp = ulp_of(number.value, format_of(real_type(problem().type)));
  return std::max(
      {2 * number.slack, ulp, is_whole && number.value != 0 ? 1.0 : 0.0, honest_step(entry)});
}

double Comparison::honest_step(Index entry) const {
  const Spread& right = answer.spreads[entry];
  if (right.radius == 0 || !right.admits(claim[entry])) return 0;
  return std::min(step_of(claim[entry].value),
                  ulp_of(right.magnitude, format_of(real_type(problem().type))));
}

bool Comparison::is_beyond_the_orders(Index entry) const {
  const Spread& right = answer.spreads[entry];
  const double distance =
      std::min(error(entry), std::fabs(claim[entry].value - right.of_narrow_products));
  return distance > kMargin * right.worst_error + 2 * right.ulp + claim[entry].slack;
}

std::optional<double> Comparison::chance_of_format(Type format) const {
  double chance = 1;
  for (Index entry = 0; entry < entries(); ++entry) {
    const PrintedNumber& number = claim[entry];
    if (!number.matches(round_to(format, number.value))) return std::nullopt;
    if (number.value == 0 || !std::isfinite(number.value)) continue;
    chance *= std::min(1.0, resolution(entry) / ulp_of(number.value, format_of(format)));
  }
  return chance;
}

bool Comparison::may_fit(Index entry, const Estimate& estimate) const {
  return may_fit(entry, estimate, real_type(problem().type));
}

// A wrong sum rounds about as badly, for its magnitude, as the right one.
bool Comparison::may_fit(Index entry, const Estimate& estimate, Type accumulator) const {
  if (!std::isfinite(estimate.sum)) return true;
  const Spread& right = answer.spreads[entry];
  const int precision = format_of(accumulator).precision;
  const int lost_bits = format_of(real_type(problem().type)).precision - precision;
  const double reach =
      std::ldexp(right.radius, lost_bits) + std::fabs(right.of_narrow_products - right.exact);
  const double share = right.magnitude > 0 ? reach / right.magnitude : 0;
  return std::fabs(claim[entry].value - result_of(estimate.sum)) <=
         claim[entry].slack +
             (2 * share + std::ldexp(16.0, -precision)) * result_of(estimate.magnitude);
}

std::optional<double> Comparison::chance_of(const Computation& wrong) const {
  // An entry that fits badly counts against the mistake, or else enough entries would prove any.
  constexpr double kMostAgainst = 10;
  double chance = 1;
  bool differs = false;
  for (Index turn = 0; turn < entries(); ++turn) {
    const Index entry = (worst + turn) % entries();
    const auto products = wrong.products(entry);
    if (!wrong.finished_as && !may_fit(entry, products->estimate(), products->real_type()))
      return std::nullopt;
    const Spread spread(*products, answer.orders);
    if (!spread.admits(claim[entry])) return std::nullopt;
    if (identical(spread.exact, answer.exact[entry])) continue;
    differs = true;
    // Agreeing on an infinity or NaN says little: many mistakes give those.
    const bool finite = std::isfinite(spread.exact) && std::isfinite(claim[entry].value);
    const double width = std::max(width_of_agreement(spread, claim[entry]), honest_step(entry));
    const double range =
        std::fmin(scale(entry), width_among_orders(answer.spreads[entry], claim[entry]));
    chance *= finite ? std::fmin(kMostAgainst, width / range) : 0.1;
  }
  return differs ? std::optional(chance) : std::nullopt;
}

}  // namespace dotbench::bench::diagnosis
