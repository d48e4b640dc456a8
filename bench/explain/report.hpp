// What `explain` found, for the terminal and for scripts.
#pragma once

#include <string>
#include <vector>

#include "explain/nearest.hpp"
#include "inputs/input.hpp"
#include "judge/diagnosis/diagnosis.hpp"
#include "judge/reference.hpp"
#include "model/verdict.hpp"

namespace dotbench::bench {

struct JudgedValue {
  Values value;  // Empty for a call that leaves its buffer, if no value was given.
  diagnosis::Diagnosis diagnosis;
  std::optional<bool> is_replayed = std::nullopt;  // In the digits given.
};

struct VariantResult {
  std::string variant;
  Verdict verdict;
};

// What a revealed kernel returns for the data.
struct Replayed {
  std::string kernel;  // With its device.
  std::string library;
  double value = 0;
};

struct Explanation {
  LoadedProblem loaded;
  Reference reference;
  std::vector<VariantResult> results;
  std::string gpu;  // Its name, if one was used.
  std::string gpu_unavailable;
  std::optional<Replayed> replayed;
  std::vector<JudgedValue> judged;
  std::optional<Nearest> nearest;
};

std::string explanation_text(const Explanation& explanation);
std::string explanation_json(const Explanation& explanation);

}  // namespace dotbench::bench
