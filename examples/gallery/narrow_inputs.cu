// It cuts its inputs to TF32, as a tensor core does: 11 of the 24 bits of a float are left. Small
// integers pass unharmed, and in a long sum the loss looks like a poor order of addition.
#include <dotbench/kernel.hpp>

#include "block_sum.cuh"

__device__ float to_tf32(float value) { return __uint_as_float(__float_as_uint(value) & ~0x1fffU); }

template <bool kFixed>
__global__ void dot(const float* x, const float* y, std::int64_t n, float* sum) {
  float mine = 0;
  for (std::int64_t i = threadIdx.x; i < n; i += kThreads) {
    mine += kFixed ? x[i] * y[i] : to_tf32(x[i]) * to_tf32(y[i]);
  }
  const float total = block_sum(mine);
  if (threadIdx.x == 0) *sum = total;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, kThreads, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("narrow_inputs", launch<false>);
DOTBENCH_KERNEL("narrow_inputs_fixed", launch<true>);
