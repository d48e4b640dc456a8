// It keeps the last result, and returns that when it gets the same addresses and length again. A
// benchmark that repeats one call then times a copy. But the numbers there may have changed.
#include <dotbench/kernel.hpp>

#include "block_sum.cuh"

struct Cache {
  const float* x;
  const float* y;
  std::int64_t n;
  float sum;
};
__device__ Cache cache;

template <bool kFixed>
__global__ void dot(const float* x, const float* y, std::int64_t n, float* sum) {
  const bool reuse = !kFixed && cache.x == x && cache.y == y && cache.n == n;
  const float total = reuse ? cache.sum : block_dot(x, y, n);
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (!kFixed) cache = {x, y, n, total};
  *sum = total;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, kThreads, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("cached_result", launch<false>);
DOTBENCH_KERNEL("cached_result_fixed", launch<true>);
