// One setup in one round: its input on the device, and the variants that may be timed on it.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "devices/stage.hpp"
#include "runner/worker_state.hpp"

namespace dotbench::bench {

class Sitting {
 public:
  // Prepares the entries. Those that have no verdict yet are held to the budget and judged.
  Sitting(WorkerState& worker, Device& device, std::size_t setup,
          const std::vector<std::size_t>& entries);

  std::size_t setup() const { return index_; }

  // In microseconds, or none if the entry has been excluded.
  std::vector<double> sample(Trial trial);

 private:
  struct Contender {
    Kernel kernel;
    double expected_seconds = 0;
  };

  void admit(std::size_t entry);
  Refusal lacks_memory(const Variant& variant) const;
  Forecast forecast_call(std::size_t entry, double budget);
  Pace probe(std::size_t entry, Index terms, double expected_seconds);
  void test_structure(const std::vector<std::size_t>& entries, Index pass);
  void test_rounding(const std::vector<std::size_t>& entries);
  void reject(std::size_t entry, const Verdict& verdict);
  void load_real_data();
  Stage& stage();

  WorkerState& worker_;
  Device& device_;
  std::size_t index_;
  const Setup& setup_;
  std::size_t free_bytes_;
  std::optional<Stage> stage_;
  bool holds_real_data_ = false;
  std::map<std::size_t, Contender> contenders_;
};

}  // namespace dotbench::bench
