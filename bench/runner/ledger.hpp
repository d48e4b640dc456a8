// All that is known of a run so far. Each worker inherits it, and so knows what is left to do.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runner/events.hpp"
#include "runner/plan.hpp"

namespace dotbench::bench {

class Ledger {
 public:
  explicit Ledger(Plan plan);

  void record(Event event);

  const Plan& plan() const { return plan_; }
  // Null until the entry has passed, and for a floor.
  const Judged* judged(std::size_t entry) const;
  const Excluded* excluded(std::size_t entry) const;
  const std::vector<Timed>& timings() const { return timings_; }  // In the order they came.
  std::vector<const Timed*> timings_of(Trial trial) const;
  bool is_due(Trial trial, int round) const;
  std::size_t row_count() const { return timings_.size() + excluded_.size(); }
  bool has_findings() const;  // A wrong result, a crash or a timeout.

  const std::map<std::string, Fact>& facts() const { return facts_; }
  Health health() const { return health_; }
  const std::string& library_context() const { return library_context_; }

 private:
  void add(Judged judged);
  void add(Excluded excluded);
  void add(Timed timed);
  void add(Fact fact);
  void add(Health health);
  void add(LibraryContext context);

  Plan plan_;
  std::map<std::size_t, Judged> judged_;
  std::map<std::size_t, Excluded> excluded_;
  std::vector<Timed> timings_;
  std::map<std::pair<std::size_t, Cache>, std::vector<std::size_t>> timings_by_trial_;
  std::map<std::string, Fact> facts_;
  Health health_;
  std::string library_context_;
};

std::string name_of(RowStatus status);

// Of a list that is not empty.
double median(std::vector<double> values);

}  // namespace dotbench::bench
