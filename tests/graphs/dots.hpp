// The calls that graph_test.cu captures. Each program links one way of making them.
#pragma once

#include <cuda_runtime.h>

#include <functional>

using Dot =
    std::function<void(cudaStream_t stream, int n, const float* x, const float* y, float* result)>;

// Calls of two of these may overlap. Whether cuBLAS's are exact is up to `dotbench with`.
Dot make_dot(bool exact);
