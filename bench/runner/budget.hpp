// How long a call may take, and how many samples it gets.
#pragma once

#include <functional>
#include <optional>

#include "dotbench/core/portability.hpp"

namespace dotbench::bench {

// A call that was timed.
struct Pace {
  Index terms = 0;
  double seconds = 0;

  // In proportion, which overstates the time of a longer call when this one is mostly overhead.
  double seconds_for(Index other_terms) const;
};

struct Forecast {
  bool within_budget = true;
  double seconds = 0;
  Pace evidence;  // The longest call behind it.
};

// Times a call of about this many terms, which `expected_seconds` should cover.
using Probe = std::function<Pace(Index terms, double expected_seconds)>;

// Whether a call of `terms` keeps to the budget, without making a call that does not. It starts
// from a smaller call, if one is known, and probes ever longer ones until the answer is plain.
Forecast forecast(Index terms, double budget, std::optional<Pace> known, const Probe& probe);

// `cost` is the wall time of one sample, with its cache eviction. `allowance`, if given, replaces
// the wall time that a row is usually worth.
int sample_count(double cost, bool leading, std::optional<double> allowance);

}  // namespace dotbench::bench
