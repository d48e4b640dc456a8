// A run's results as the text of a result file. docs/formats.md describes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "devices/gpu_monitor.hpp"
#include "run/results.hpp"

namespace dotbench::bench {

// What the context says beyond the devices and the build.
struct RunDescription {
  std::string suite;
  std::string command;
  std::uint64_t seed = 1;
  int rounds = 1;
  int repetitions = 1;
  int threads = 1;
  std::string gpu_unavailable = {};
  std::string host = {};  // Google Benchmark's own context, as a JSON document.
};

// It keeps the text of the rows, so that saving again costs little more than the write.
class ResultJson {
 public:
  ResultJson(const RunResults& results, const RunDescription& run) : results_(results), run_(run) {}

  std::string text(const GpuState& gpu, bool partial, double wall_seconds);
  // For when the rows that have been saved gain keys.
  void forget_rows() { timed_rows_.clear(); }

 private:
  const RunResults& results_;
  const RunDescription& run_;
  Words timed_rows_;
  std::map<std::size_t, std::string> untimed_rows_;  // By entry.
};

// Whether the text is a result that we marked as partial, and has no rows but these.
bool is_partial_with_only(const std::string& text, const std::set<std::string>& row_names);

// Whether dotbench may write this key of the context, which leaves no room for a user's value.
bool is_own_context_key(const std::string& key);

}  // namespace dotbench::bench
