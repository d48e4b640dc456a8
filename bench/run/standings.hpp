// How the variants compare on each case, for the tables and the summary.
#pragma once

#include <vector>

#include "run/results.hpp"

namespace dotbench::bench {

// A variant's rounds on one case, taken together.
struct Standing {
  std::size_t entry = 0;
  const Variant* variant = nullptr;
  const Judged* judged = nullptr;  // Null for a floor.
  double microseconds = 0;
  double fastest_round = 0;
  double spread = kNotMeasured;  // As a share of the time.
  double host_us = kNotMeasured;
  bool host_clock = false;
  bool ignores_stream = false;
  Index checked_calls = 0;

  bool marked = false;  // It has lower precision, or is too fast to be true.
  int rank = 0;         // From 1, and 0 for a floor or a marked row.
  // Its speed over the floor's, and over the fastest baseline's.
  double against_floor = kNotMeasured;
  double against_peer = kNotMeasured;
};

struct CaseStandings {
  const Setup* setup = nullptr;
  Case the_case;
  std::vector<Standing> timed;       // The fastest first.
  std::vector<std::size_t> untimed;  // Entries that were skipped or failed.
  const Variant* peer = nullptr;     // The fastest baseline.
};

// In the plan's order.
std::vector<CaseStandings> standings_of(const RunResults& results);

inline const char* device_label(const Setup& setup) {
  return setup.device == DeviceKind::gpu ? "GPU" : "CPU";
}

// A number in this format, or a dash for NaN.
std::string figure(const char* format, double value);

}  // namespace dotbench::bench
