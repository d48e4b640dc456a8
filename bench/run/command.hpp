// `dotbench run`: judges the variants, times them and ranks them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "inputs/choose_cases.hpp"
#include "model/verdict.hpp"

namespace dotbench::bench {

struct RunRequest {
  CaseChoice choice;
  std::optional<int> rounds;
  std::optional<double> budget;
  double timeout = 10;
  std::optional<std::string> out;
  bool every_row = false;
  bool profile = false;
  bool build_only = false;  // For run_bench.sh --against.
  std::string command;

  // Google Benchmark's flags.
  std::string filter;
  std::optional<std::string> benchmark_out;
  int repetitions = 1;
  std::optional<int> samples;
  std::optional<double> sampling_time;
  bool list_only = false;
  bool json_on_stdout = false;
  std::map<std::string, std::string> context;
};

ExitStatus run_command(const RunRequest& request);

}  // namespace dotbench::bench
