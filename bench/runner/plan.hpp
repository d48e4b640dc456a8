// Which variant runs on which case, settled before any worker starts.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cases/case.hpp"
#include "devices/stage.hpp"

namespace dotbench::bench {

// The cases that differ only in their cache state, on one device. They share buffers and verdicts.
struct Setup {
  Case base;
  Problem problem;
  StageOptions options;
  DeviceKind device = DeviceKind::cpu;
  std::vector<std::size_t> entries;
};

// One variant on one setup.
struct Entry {
  std::size_t setup = 0;
  const Variant* variant = nullptr;
  std::vector<Cache> caches;
  Refusal refusal;  // Why it is skipped, where that is known beforehand.
};

// What gets a row in each round.
struct Trial {
  std::size_t entry = 0;
  Cache cache = Cache::cold;
};

struct Plan {
  std::vector<Setup> setups;  // The GPU's come first, so that it does not idle between them.
  std::vector<Entry> entries;

  const Setup& setup_of(std::size_t entry) const { return setups[entries[entry].setup]; }
  const Variant& variant_of(std::size_t entry) const { return *entries[entry].variant; }
  Case case_of(Trial trial) const;
  std::string name_of(Trial trial) const;  // CASE_ID/VARIANT
  std::vector<Trial> trials() const;
};

struct Candidate {
  const Variant* variant = nullptr;
  bool named = false;  // The user asked for it, so it gets a row even where it is beside the point.
};

struct PlanLimits {
  int threads = 1;
  std::optional<std::size_t> max_memory;
  std::function<bool(const std::string& row_name)> filter;  // Optional.
  bool spares_host =
      false;  // Skips the CPU cases that take longer to fill than all others to time.
};

Plan make_plan(const std::vector<Case>& cases, const std::vector<Candidate>& candidates,
               const PlanLimits& limits);

// The floor, the baselines and the featured variants, which comparisons rest on.
inline bool leads(const Variant& variant) {
  return variant.featured || variant.role != Role::candidate;
}

// The input, the result and the variant's scratch.
std::size_t bytes_needed(const Setup& setup, const Variant& variant);

}  // namespace dotbench::bench
