// The one Google Benchmark fixture, which times every variant on every case.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace dotbench::bench {

struct Measurement {
  int repetition = 0;
  double median_us = 0;
  std::vector<double> samples_us;
};

struct FixtureCase {
  std::string name;
  std::function<void()> set_up;                 // Before each repetition.
  std::function<std::vector<double>()> sample;  // Microseconds. None leaves the case without a row.
  std::function<void(const Measurement&)> report;
};

// Runs the cases in order. Google Benchmark can do that only once in a process. `report_context`
// gets its description of the machine, as a JSON document.
void run_fixtures(const std::vector<FixtureCase>& cases, int repetitions,
                  const std::function<void(const std::string&)>& report_context);

}  // namespace dotbench::bench
