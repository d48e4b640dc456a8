#include "runner/ledger.hpp"

#include <algorithm>
#include <array>

namespace dotbench::bench {

Ledger::Ledger(Plan plan) : plan_(std::move(plan)) {
  for (std::size_t entry = 0; entry < plan_.entries.size(); ++entry) {
    const Refusal& refusal = plan_.entries[entry].refusal;
    if (refusal) add(Excluded{entry, RowStatus::skipped, *refusal, {}, {}});
  }
}

void Ledger::record(Event event) {
  std::visit([this](auto& alternative) { add(std::move(alternative)); }, event);
}

void Ledger::add(Judged judged) { judged_.emplace(judged.entry, std::move(judged)); }
void Ledger::add(Excluded excluded) { excluded_.emplace(excluded.entry, std::move(excluded)); }
void Ledger::add(Fact fact) { facts_.emplace(fact.key, std::move(fact)); }

void Ledger::add(Timed timed) {
  timings_by_trial_[{timed.trial.entry, timed.trial.cache}].push_back(timings_.size());
  timings_.push_back(std::move(timed));
}

void Ledger::add(Health health) {
  health_ = {health_.busy || health.busy, health_.throttled || health.throttled};
}

void Ledger::add(LibraryContext context) {
  if (library_context_.empty()) library_context_ = std::move(context.json);
}

const Judged* Ledger::judged(std::size_t entry) const {
  const auto found = judged_.find(entry);
  return found != judged_.end() ? &found->second : nullptr;
}

const Excluded* Ledger::excluded(std::size_t entry) const {
  const auto found = excluded_.find(entry);
  return found != excluded_.end() ? &found->second : nullptr;
}

std::vector<const Timed*> Ledger::timings_of(Trial trial) const {
  std::vector<const Timed*> timings;
  const auto found = timings_by_trial_.find({trial.entry, trial.cache});
  if (found == timings_by_trial_.end()) return timings;
  for (const std::size_t place : found->second) timings.push_back(&timings_[place]);
  return timings;
}

bool Ledger::is_due(Trial trial, int round) const {
  const std::vector<const Timed*> timings = timings_of(trial);
  return excluded(trial.entry) == nullptr && (timings.empty() || timings.back()->round < round);
}

bool Ledger::has_findings() const {
  return std::any_of(excluded_.begin(), excluded_.end(),
                     [](const auto& item) { return item.second.status != RowStatus::skipped; });
}

std::string name_of(RowStatus status) {
  constexpr std::array kNames = {"skipped", "wrong", "crashed", "timeout"};
  return kNames.at(static_cast<std::size_t>(status));
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace dotbench::bench
