// What the steps of one worker share.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "judge/reference.hpp"
#include "runner/budget.hpp"
#include "runner/ledger.hpp"
#include "runner/settings.hpp"
#include "runner/supervisor.hpp"

namespace dotbench::bench {

struct WorkerState {
  Ledger& ledger;
  const Settings& settings;
  const Channel& channel;
  References references;
  // The latest call of each family: one variant on inputs that differ only in size.
  std::map<std::string, Pace> paces;

  const Plan& plan() const { return ledger.plan(); }

  void report(const Event& event) const;
  void exclude(std::size_t entry, RowStatus status, const std::string& reason) const;

  // What goes wrong from now on is this entry's fault, or costs all of this setup.
  void begin_entry(std::size_t entry, double expected_seconds) const;
  void begin_setup(std::size_t setup) const;

  std::string family_of(std::size_t entry) const;
};

// The entries that a failed item of begin_entry or begin_setup stands for.
std::vector<std::size_t> entries_of_item(const Plan& plan, std::size_t item);

}  // namespace dotbench::bench
