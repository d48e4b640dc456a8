// How long a call may take, and how many samples it gets.
#pragma once

#include <functional>
#include <optional>

#include "dotbench/core/portability.hpp"

namespace dotbench::bench {

// A call that was timed.
struct CallCost {
  Index terms = 0;
  double seconds = 0;

  // In proportion, which overstates the time of a longer call when this one is mostly overhead.
  double seconds_for(Index other_terms) const;
};

// Times a call of about this many terms, which `expected_seconds` should cover.
using Probe = std::function<CallCost(Index terms, double expected_seconds)>;

// The longest call that it takes to see whether one of `terms` keeps to the budget. It starts from
// a smaller call, if one is known, and probes ever longer ones, but never one over the budget.
CallCost forecast(Index terms, double budget, std::optional<CallCost> known, const Probe& probe);

// `cost` is the wall time of one sample, with its cache eviction. `allowance`, if given, replaces
// the wall time that a row is usually worth.
int sample_count(double cost, bool leading, std::optional<double> allowance);

}  // namespace dotbench::bench
