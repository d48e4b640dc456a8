// What a worker tells its supervisor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "judge/judge.hpp"
#include "runner/plan.hpp"

namespace dotbench::bench {

// How much the results of several calls differ.
struct Spread {
  int calls = 0;
  int distinct = 0;
  double ulps = 0;
};

// A verdict as a row records it.
struct Judged {
  std::size_t entry = 0;
  Verdict verdict;  // With only the first few entries of a long result.
  std::string digest;
  double condition = kNotMeasured;
  double reference_rel_error = kNotMeasured;
  std::optional<Spread> repeats;
  std::optional<Spread> launches;
};

enum class RowStatus : std::uint8_t { skipped, wrong, crashed, timeout };

// The entry is not timed again, in any cache state.
struct Excluded {
  std::size_t entry = 0;
  RowStatus status = RowStatus::skipped;
  std::string reason;
  Values value;
  Values exact;
};

// One repetition of a trial, as Google Benchmark reported it.
struct Timed {
  Trial trial;
  int round = 0;
  int repetition = 0;
  double median_us = 0;
  std::vector<double> samples_us;
};

// A key of the file's context.
struct Fact {
  std::string key;
  std::string text;
  std::optional<std::int64_t> number;
};

struct LibraryContext {
  std::string json;  // Google Benchmark's.
};

using Event = std::variant<Judged, Excluded, Timed, Fact, Health, LibraryContext>;

// Both ends are the same program, so numbers travel as they lie in memory.
std::string encode(Event event);
Event decode_event(const std::string& bytes);

}  // namespace dotbench::bench
