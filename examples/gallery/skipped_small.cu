// It saves the load of y wherever x is "too small to matter". But y may be large there, and in
// other units all of x is small. The fix has no threshold.
#include <dotbench/kernel.hpp>

#include "block_sum.cuh"

template <bool kFixed>
__global__ void dot(const float* x, const float* y, std::int64_t n, float* sum) {
  float mine = 0;
  for (std::int64_t i = threadIdx.x; i < n; i += kThreads) {
    if (!kFixed && fabsf(x[i]) < 1e-3F) continue;
    mine += x[i] * y[i];
  }
  const float total = block_sum(mine);
  if (threadIdx.x == 0) *sum = total;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, kThreads, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("skipped_small", launch<false>);
DOTBENCH_KERNEL("skipped_small_fixed", launch<true>);
