#include "run/standings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

// The spread is half the range of the rounds. One round has only its samples to show: half their
// middle half.
Standing standing_of(const RunResults& results, Trial trial) {
  Standing standing{trial.entry, &results.plan().variant_of(trial.entry),
                    results.judged(trial.entry)};
  std::map<int, std::vector<double>> by_round;
  std::vector<double> samples;
  std::vector<double> host_times;
  for (const Timed* timed : results.timings_of(trial)) {
    const Measurement& measured = timed->measurement;
    standing.checked_calls += measured.checked_calls;
    standing.host_clock |= measured.host_clock;
    standing.ignores_stream |= timed->ignores_stream;
    if (!std::isnan(measured.host_us)) host_times.push_back(measured.host_us);
    by_round[timed->round].push_back(measured.median_us);
    samples.insert(samples.end(), measured.samples_us.begin(), measured.samples_us.end());
  }
  std::vector<double> rounds;
  rounds.reserve(by_round.size());
  for (const auto& item : by_round) rounds.push_back(median(item.second));
  standing.microseconds = median(rounds);
  standing.fastest_round = *std::min_element(rounds.begin(), rounds.end());
  if (!host_times.empty()) standing.host_us = median(host_times);

  std::vector<double> values = rounds.size() > 1 ? rounds : samples;
  std::sort(values.begin(), values.end());
  const std::size_t trimmed = rounds.size() > 1 ? 0 : values.size() / 4;
  const double range = values[values.size() - 1 - trimmed] - values[trimmed];
  if (values.size() > 1) standing.spread = range / 2 / standing.microseconds;
  return standing;
}

void rank(CaseStandings& all) {
  const Problem& problem = *all.setup->problem;
  std::sort(all.timed.begin(), all.timed.end(),
            [](const Standing& a, const Standing& b) { return a.microseconds < b.microseconds; });
  const auto fastest = [&](Role role) {
    const auto found = std::find_if(all.timed.begin(), all.timed.end(), [&](const Standing& s) {
      return s.variant->role_in(problem.op) == role;
    });
    return found != all.timed.end() ? &*found : nullptr;
  };
  const Standing* floor = fastest(Role::floor);
  const Standing* peer = fastest(Role::baseline);
  if (peer != nullptr) all.peer = peer->variant;
  int ranked = 0;
  for (Standing& s : all.timed) {
    if (floor != nullptr) s.against_floor = floor->microseconds / s.microseconds;
    if (peer != nullptr) s.against_peer = peer->microseconds / s.microseconds;
    // On a busy host the floor's threads can be slow, so it must outrun their best round, and the
    // peer as well.
    const bool too_fast = all.the_case.cache == Cache::cold && floor != nullptr &&
                          floor->fastest_round > 2 * s.microseconds &&
                          (peer == nullptr || s.against_peer > 2);
    s.marked = too_fast || s.variant->lower_precision.count(problem.type) > 0;
    if (s.variant->role != Role::floor && !s.marked) s.rank = ++ranked;
  }
}

}  // namespace

std::vector<CaseStandings> standings_of(const RunResults& results) {
  const Plan& plan = results.plan();
  std::vector<CaseStandings> cases;
  for (const Setup& setup : plan.setups) {
    for (const Cache cache : {Cache::cold, Cache::hot}) {
      CaseStandings all{&setup, plan.case_of({setup.entries[0], cache}), {}, {}};
      for (const std::size_t entry : setup.entries) {
        const std::vector<Cache>& caches = plan.entries[entry].caches;
        if (std::count(caches.begin(), caches.end(), cache) == 0) continue;
        if (results.excluded(entry) != nullptr) {
          all.untimed.push_back(entry);
        } else if (!results.timings_of({entry, cache}).empty()) {
          all.timed.push_back(standing_of(results, {entry, cache}));
        }
      }
      rank(all);
      if (!all.timed.empty() || !all.untimed.empty()) cases.push_back(std::move(all));
    }
  }
  return cases;
}

std::string figure(const char* format, double value) {
  return std::isnan(value) ? "-" : fmt::format(format, value);
}

}  // namespace dotbench::bench
