// The old cure for warp_lockstep.cu: `volatile` restrains the compiler, but since Volta the
// hardware does not promise lockstep either. A warp that stays together gives the right answer, so
// only `check --sanitize` sees this race.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void dot(const float* x, const float* y, int n, float* sum) {
  __shared__ volatile float sums[64];
  const int t = threadIdx.x;
  float mine = 0;
  for (int i = t; i < n; i += 32) mine += x[i] * y[i];
  sums[t] = mine;
  sums[t + 32] = 0;
  __syncthreads();
#pragma unroll
  for (int step = 16; step > 0; step /= 2) {
    const float other = sums[t + step];
    if (kFixed) __syncwarp();
    sums[t] = sums[t] + other;
    if (kFixed) __syncwarp();
  }
  if (t == 0) *sum = sums[0];
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, 32, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("volatile_lockstep", launch<false>).max_length(1024);
DOTBENCH_KERNEL("volatile_lockstep_fixed", launch<true>).max_length(1024);
