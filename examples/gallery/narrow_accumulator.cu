// The running sum is a bfloat16, which has 8 of the 24 bits of a float. Once it is some 500 times
// as large as its terms, it stops growing.
#include <cuda_bf16.h>

#include <dotbench/kernel.hpp>

#include "block_sum.cuh"

template <bool kFixed>
__global__ void dot(const float* x, const float* y, std::int64_t n, float* sum) {
  float mine = 0;
  for (std::int64_t i = threadIdx.x; i < n; i += kThreads) {
    mine += x[i] * y[i];
    if (!kFixed) mine = __bfloat162float(__float2bfloat16(mine));
  }
  const float total = block_sum(mine);
  if (threadIdx.x == 0) *sum = total;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, kThreads, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("narrow_accumulator", launch<false>);
DOTBENCH_KERNEL("narrow_accumulator_fixed", launch<true>);
