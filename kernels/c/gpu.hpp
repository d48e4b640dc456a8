// What the C interface asks of the GPU, without CUDA's headers.
#pragma once

#include "dotbench/dotbench.h"
#include "drop_in.hpp"
#include "step.hpp"

namespace dotbench::c {

void enqueue(const Step& step, int type, int result_type, const dotbench_options& options);
class Narrowing;
void enqueue(const Narrowing& narrowing, const dotbench_options& options);
void wait_for_stream(const dotbench_options& options);
// Gives the step's result the type and the place that the call asks for.
void run_as_cublas(const Step& step, const CublasCall& call);

}  // namespace dotbench::c
