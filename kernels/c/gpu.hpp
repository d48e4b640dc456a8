// What the C interface asks of the GPU, without CUDA's headers.
#pragma once

#include "dotbench/dotbench.h"
#include "step.hpp"

namespace dotbench::c {

void enqueue(const Step& step, int type, const dotbench_options& options);
void wait_for_stream(const dotbench_options& options);

}  // namespace dotbench::c
