// Runs a step on the device that the options name.
#pragma once

#include "dotbench/dotbench.h"
#include "narrow.hpp"
#include "step.hpp"

namespace dotbench::c {

// The library's calls for an operation. `rows` takes up to `most_kept` dimensions beside the one
// that it reduces, and any others need a call for each of their positions.
struct Calls {
  Routine whole;
  Routine rows;
  std::size_t most_kept;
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
