#include "run/results.hpp"

#include <algorithm>

namespace dotbench::bench {
namespace {

Verdict abridged(Verdict verdict) {
  constexpr std::size_t kKeptEntries = 16;
  for (Values* values : {&verdict.value, &verdict.exact}) {
    *values = Values(values->begin(), values->begin() + std::min(values->size(), kKeptEntries));
  }
  return verdict;
}

}  // namespace

RunResults::RunResults(Plan plan) : plan_(std::move(plan)) {
  for (std::size_t entry = 0; entry < plan_.entries.size(); ++entry) {
    if (const auto& skip = plan_.entries[entry].skip) exclude(entry, *skip);
  }
}

void RunResults::add(std::size_t entry, Judged judged) {
  judged.verdict = abridged(std::move(judged.verdict));
  judged_.emplace(entry, std::move(judged));
}

void RunResults::exclude(std::size_t entry, Verdict verdict) {
  excluded_.emplace(entry, abridged(std::move(verdict)));
}

void RunResults::add(Timed timed) {
  timings_by_trial_[{timed.trial.entry, timed.trial.cache}].push_back(timings_.size());
  timings_.push_back(std::move(timed));
}

const Judged* RunResults::judged(std::size_t entry) const {
  const auto found = judged_.find(entry);
  return found != judged_.end() ? &found->second : nullptr;
}

const Verdict* RunResults::excluded(std::size_t entry) const {
  const auto found = excluded_.find(entry);
  return found != excluded_.end() ? &found->second : nullptr;
}

std::vector<const Timed*> RunResults::timings_of(Trial trial) const {
  std::vector<const Timed*> timings;
  const auto found = timings_by_trial_.find({trial.entry, trial.cache});
  if (found == timings_by_trial_.end()) return timings;
  for (const std::size_t place : found->second) timings.push_back(&timings_[place]);
  return timings;
}

bool RunResults::has_findings() const {
  return std::any_of(excluded_.begin(), excluded_.end(), [](const auto& item) {
    return item.second.failed() && item.second.known_fault.empty();
  });
}

}  // namespace dotbench::bench
