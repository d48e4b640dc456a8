// It adds to whatever the result held. That works once, on fresh memory that happens to be zero.
#include <dotbench/kernel.hpp>

__global__ void dot(const float* x, const float* y, float* sum) {
  atomicAdd(sum, x[threadIdx.x] * y[threadIdx.x]);
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  if (kFixed) cudaMemsetAsync(call.result, 0, sizeof(float), call.stream);
  dot<<<1, call.n, 0, call.stream>>>(call.x, call.y, call.result);
}
DOTBENCH_KERNEL("never_cleared", launch<false>).max_length(1024);
DOTBENCH_KERNEL("never_cleared_fixed", launch<true>).max_length(1024);
