// What a command can ask of a worker, and what comes back. All of it is plain data.
#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/budget.hpp"
#include "judge/order/recover.hpp"
#include "judge/reference.hpp"
#include "model/verdict.hpp"
#include "variants/user/declarations.hpp"

namespace dotbench::bench {

// Whether one call keeps to the budget, found without making a call that does not.
struct Forecast {
  double budget_seconds = 0;
  std::optional<CallCost> known = std::nullopt;  // A shorter call of the same kind.
};

// Small integers must give the exact answer, on two calls running.
struct StructureTest {
  Index first_pass = 0;
  Index passes = std::numeric_limits<Index>::max();  // It stops once every position has counted.
  Index narrow_passes = 2;    // A 16-bit sum would need thousands, so it gets only these.
  double narrow_seconds = 0;  // And this long to show that each of its terms counts.
  int repeats = 1;            // Of the first pass.
  bool clears_result = false;
  bool late_inputs = false;  // The stream is still writing x when the kernel is launched.
};

// For a user's kernel, at each length.
inline constexpr double kNarrowSeconds = 0.5;

// Two terms among zeros must give the exact answer, to the last bit that the variant should keep.
struct PrecisionTest {
  int probes = 0;
};

// The problem's own values must keep to the variant's bound.
struct RoundingTest {
  int calls = 1;  // A variant that claims to repeat its bits is held to that.
  std::vector<LaunchShape> launches = {};         // If any, one call in each instead.
  std::optional<Values> expected = std::nullopt;  // In place of our own exact answer.
  bool skips_known_limits = false;
  std::string profiled_as = {};  // A name for the last call, in a range within kProfiledRange.
  bool abridges = false;         // A result that passes comes back as its digest and first entries.
};

inline constexpr const char* kProfiledRange = "profiled";

// Every call gets input of its own, and is judged.
struct Timing {
  std::string name;
  Cache cache = Cache::cold;
  int repetitions = 1;
  std::optional<int> samples = std::nullopt;  // If not given, sample_count() decides by these two:
  bool leading = true;
  std::optional<double> sampling_seconds = std::nullopt;
  int round = 0;            // With the problem's seed, it decides how the input changes.
  bool keeps_sums = false;  // The changes must leave the result alone, whatever the data.
};

// One call on the problem's own values, whose result is returned and not judged.
struct PlainCall {};

// Experiments on a variant that has given a wrong value. The verdict is the cause, if one shows.
struct FindShortcut {};

// Recovers the order in which a real dot or sum of vectors adds.
struct RevealOrder {};

using Test = std::variant<Forecast, StructureTest, PrecisionTest, RoundingTest, Timing, PlainCall,
                          FindShortcut, RevealOrder>;

// One variant on one problem.
struct Job {
  const Variant* variant = nullptr;
  std::shared_ptr<const Problem> problem;  // While this stays the same, so do its buffers.
  CallOptions options = {};
  double call_seconds = 0;  // What one call is expected to take, which sets the deadlines.
  Test test = {};

  Job with(Test other) const { return {variant, problem, options, call_seconds, std::move(other)}; }
};

// How much the results of several calls differ.
struct Spread {
  int calls = 0;
  int distinct = 0;
  double ulps = 0;
};

// One repetition of a Timing.
struct Measurement {
  double median_us = 0;
  std::vector<double> samples_us;
  Index checked_calls = 0;
  double host_us = kNotMeasured;  // On a GPU, the median time for which a call held the host.
  bool host_clock = false;        // The samples are the host's time, though events were asked for.
};

struct Outcome {
  Verdict verdict;
  Index calls = 0;              // How often the kernel ran.
  CallCost cost = {};           // Of its quickest call, or the longest call behind a Forecast.
  bool ignores_stream = false;  // It launches on a default stream, and was run there.
  bool terms_untested = false;  // A StructureTest of a 16-bit sum did not get to them all.
  // Of a RoundingTest:
  double condition = kNotMeasured;
  double reference_rel_error = kNotMeasured;
  Spread spread = {};
  std::optional<int> granted_threads = std::nullopt;
  std::string digest = {};

  std::vector<Measurement> measurements = {};
  RecoveredOrder order = {};
};

// The Engine, or a stand-in for it.
using RunJob = std::function<Outcome(const Job&)>;

// The shortcut behind a job's failure, as a verdict with no values, if one can be found.
std::optional<Verdict> find_shortcut(const RunJob& run_job, const Job& job, const Outcome& failure);

// Marks a failure that the variant is known for.
void note_known_fault(const Job& job, Verdict& verdict);

struct Limits {
  double timeout_seconds = 10;  // How much longer than foreseen a step may take.
  std::optional<std::size_t> max_memory = std::nullopt;

  // Python code may be importing, compiling or tuning.
  double first_call_seconds() const { return std::min(10 * timeout_seconds, timeout_seconds + 60); }
};

// The input, the result and, as far as it is known here, the variant's scratch.
std::size_t bytes_needed(const Job& job);

// Why the job cannot run on any device, if it cannot.
std::optional<Verdict> rule_out(const Job& job, const Limits& limits);

}  // namespace dotbench::bench
