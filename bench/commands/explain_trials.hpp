// Each variant's result on the user's data, computed in worker processes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cases/problem.hpp"
#include "cases/selection.hpp"
#include "judge/judge.hpp"

namespace dotbench::bench {

struct VariantTrial {
  const Variant* variant = nullptr;
  std::string status;  // pass, wrong, skipped, crashed or timeout, once it is known.
  std::string reason;
  Promise promise;
  std::optional<Values> value;
  Errors errors;
};

struct Trials {
  std::vector<VariantTrial> rows;
  std::string gpu;  // Its name, if one was used.
  std::string gpu_unavailable;
};

// A variant that would take longer than `budget` seconds is skipped. It forks, so it must come
// before any use of OpenMP.
Trials run_trials(const Problem& problem, const std::vector<Variant>& table,
                  const Selection& selection, double budget);

// Gives each row that has a value its status and errors.
void judge_trials(const Problem& problem, const Reference& reference, Trials& trials);

}  // namespace dotbench::bench
