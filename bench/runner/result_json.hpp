// A ledger as the text of a result file. docs/formats.md describes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "runner/ledger.hpp"

namespace dotbench::bench {

// What the context says beyond the devices and the build.
struct RunDescription {
  std::string suite;
  std::string command;
  std::uint64_t seed = 1;
  int rounds = 1;
  int repetitions = 1;
  int threads = 1;
  std::string gpu_unavailable;
  std::map<std::string, std::string> extra;  // From --benchmark_context.
};

// It keeps the text of the rows, so that saving again costs little more than the write.
class ResultJson {
 public:
  ResultJson(const Ledger& ledger, const RunDescription& run) : ledger_(ledger), run_(run) {}

  std::string text(bool partial, double wall_seconds);

 private:
  const Ledger& ledger_;
  const RunDescription& run_;
  std::string timed_rows_;
  std::size_t timed_count_ = 0;
  std::map<std::size_t, std::string> untimed_rows_;  // By entry.
};

// Whether the text is the start of a file that we marked as partial.
bool starts_partial_result(const std::string& text);

}  // namespace dotbench::bench
