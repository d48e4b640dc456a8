#include "runner/worker_state.hpp"

#include <cmath>

namespace dotbench::bench {
namespace {

// On a busy machine an honest call can take this many times as long as foreseen.
constexpr double kPatience = 20;
// A vendor's library may have to come from a slow disk before its first call.
constexpr double kLibraryLoadSeconds = 120;

}  // namespace

void WorkerState::report(const Event& event) const {
  channel.send(encode(event));
  ledger.record(event);
}

void WorkerState::exclude(std::size_t entry, RowStatus status, const std::string& reason) const {
  report(Excluded{entry, status, reason, {}, {}});
}

void WorkerState::begin_entry(std::size_t entry, double expected_seconds) const {
  const bool vendor = plan().variant_of(entry).role == Role::baseline;
  channel.begin(
      entry, settings.timeout + kPatience * expected_seconds + (vendor ? kLibraryLoadSeconds : 0));
}

void WorkerState::begin_setup(std::size_t setup) const {
  channel.begin(plan().entries.size() + setup, HUGE_VAL);
}

std::string WorkerState::family_of(std::size_t entry) const {
  return family_id(plan().setup_of(entry).base) + "/" + plan().variant_of(entry).name;
}

std::vector<std::size_t> entries_of_item(const Plan& plan, std::size_t item) {
  if (item < plan.entries.size()) return {item};
  return plan.setups[item - plan.entries.size()].entries;
}

}  // namespace dotbench::bench
