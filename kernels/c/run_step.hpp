// Runs a step on the device that the options name.
#pragma once

#include <optional>

#include "dotbench/dotbench.h"
#include "narrow.hpp"
#include "step.hpp"

namespace dotbench::c {

// The library's calls for an operation. Without `rows`, each result needs a call of its own.
struct Calls {
  Routine whole;
  std::optional<Routine> rows;
  Index ddof = 0;
};

// Without the ddof that DOTBENCH_VAR_DDOF adds.
inline int kind_of(int operation) {
  return operation % 256 == DOTBENCH_VAR ? DOTBENCH_VAR : operation;
}

Calls calls_for(int operation, int type, bool exact);

void run(const Step& step, int type, int result_type, const dotbench_options& options);
void run(const Narrowing& narrowing, const dotbench_options& options);

}  // namespace dotbench::c
