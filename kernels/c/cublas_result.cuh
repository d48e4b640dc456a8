// Where cuBLAS's result is not ours: it has 16 bits for 16-bit elements, and a position may have 32
// bits and follows another rule for NaN.
#pragma once

#include <cuda_runtime.h>

#include "step.hpp"

namespace dotbench::c {

// Queues the conversion of the step's result to DOTBENCH_F16, _BF16, _I32 or _I64.
void convert_result(const Step& step, int operation, int type, int result_type, void* result,
                    cudaStream_t stream);

}  // namespace dotbench::c
