#include "run/results.hpp"

#include <algorithm>

namespace dotbench::bench {
namespace {

Verdict abridged(Verdict verdict) {
  for (Values* values : {&verdict.value, &verdict.exact}) *values = first_entries(*values);
  return verdict;
}

template <class T>
const T* find(const std::map<std::size_t, T>& by_entry, std::size_t entry) {
  const auto found = by_entry.find(entry);
  return found != by_entry.end() ? &found->second : nullptr;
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

const Judged* RunResults::judged(std::size_t entry) const { return find(judged_, entry); }

const Verdict* RunResults::excluded(std::size_t entry) const { return find(excluded_, entry); }

const Counters* RunResults::counters(std::size_t entry) const {
  return find(profile_.counters, entry);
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
