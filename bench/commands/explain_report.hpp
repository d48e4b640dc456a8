// What `explain` found, for the terminal and for scripts.
#pragma once

#include <string>
#include <vector>

#include "cases/input.hpp"
#include "commands/explain_trials.hpp"
#include "judge/diagnosis/diagnosis.hpp"

namespace dotbench::bench {

struct JudgedValue {
  Values value;  // Empty for a call that leaves its buffer, if no value was given.
  diagnosis::Diagnosis diagnosis;
};

struct Explanation {
  LoadedProblem loaded;
  Reference reference;
  Trials trials;
  std::vector<JudgedValue> judged;
};

std::string explanation_text(const Explanation& explanation);
std::string explanation_json(const Explanation& explanation);

}  // namespace dotbench::bench
