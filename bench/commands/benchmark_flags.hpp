// Google Benchmark's flags. The supervisor applies them, because a run is many processes and only
// it writes results.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "commands/command.hpp"

namespace dotbench::bench {

struct BenchmarkFlags {
  std::function<bool(const std::string& row_name)> filter;
  std::optional<std::string> out;
  int repetitions = 1;
  std::optional<int> samples;
  std::optional<double> sampling_time;
  bool list_only = false;
  bool json_on_stdout = false;
  std::map<std::string, std::string> context;
};

// They write into `flags`, which must outlive them.
std::vector<Flag> benchmark_flags(BenchmarkFlags& flags);

}  // namespace dotbench::bench
