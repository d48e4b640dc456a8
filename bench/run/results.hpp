// All that is known of a run so far.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "run/counters.hpp"
#include "run/plan.hpp"

namespace dotbench::bench {

// One error for each seed, in their order.
struct SeedErrors {
  std::vector<double> relative;
  std::vector<double> scaled;  // By the sum of |xy|. Empty where that is not measured.
};

// A verdict as a row records it.
struct Judged {
  Verdict verdict;
  std::string digest;
  double condition = kNotMeasured;
  double reference_rel_error = kNotMeasured;
  std::optional<Spread> repeats = std::nullopt;
  std::optional<Spread> launches = std::nullopt;
  std::optional<int> granted_threads = std::nullopt;
  std::optional<SeedErrors> seeds = std::nullopt;
};

// What --profile found.
struct Profile {
  std::string version;
  std::string problem;                            // Why counters are missing, if any are.
  std::map<std::size_t, Counters> counters = {};  // By entry.
};

// One repetition of a trial.
struct Timed {
  Trial trial;
  int round = 0;
  int repetition = 0;
  Measurement measurement;
  bool ignores_stream = false;
};

class RunResults {
 public:
  explicit RunResults(Plan plan);

  // These two keep only the first few entries of a long result.
  void add(std::size_t entry, Judged judged);
  // The entry is not timed again, in any cache state.
  void exclude(std::size_t entry, Verdict verdict);
  void add(Timed timed);
  void add(std::size_t entry, SeedErrors errors) { judged_.at(entry).seeds = std::move(errors); }
  Profile& profile() { return profile_; }
  void note_busy_cpu() { cpu_busy_ = true; }

  const Plan& plan() const { return plan_; }
  // Null until the entry has passed, and for a floor.
  const Judged* judged(std::size_t entry) const;
  const Verdict* excluded(std::size_t entry) const;
  // It has been judged, and is still in the run.
  bool stands(std::size_t entry) const {
    return judged(entry) != nullptr && excluded(entry) == nullptr;
  }
  const Profile& profile() const { return profile_; }
  bool cpu_busy() const { return cpu_busy_; }  // With other programs, while it was timed.
  const Counters* counters(std::size_t entry) const;
  const std::vector<Timed>& timings() const { return timings_; }  // In the order they came.
  std::vector<const Timed*> timings_of(Trial trial) const;
  std::size_t row_count() const { return timings_.size() + excluded_.size(); }
  bool has_findings() const;  // A wrong result, a crash or a timeout, but no peer's known one.

 private:
  Plan plan_;
  std::map<std::size_t, Judged> judged_;
  std::map<std::size_t, Verdict> excluded_;
  std::vector<Timed> timings_;
  Profile profile_;
  bool cpu_busy_ = false;
  std::map<std::pair<std::size_t, Cache>, std::vector<std::size_t>> timings_by_trial_;
};

}  // namespace dotbench::bench
