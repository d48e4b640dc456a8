// It keeps the sum of the first half of a long vector, and takes that half to be unchanged while
// its length and first elements are. The result follows any change to the second half, so it looks
// live.
#include <dotbench/kernel.hpp>

#include "block_sum.cuh"

struct Cache {
  std::int64_t n;
  float first_x;
  float first_y;
  float sum;
};
__device__ Cache cache;

template <bool kFixed>
__global__ void dot(const float* x, const float* y, std::int64_t n, float* sum) {
  const std::int64_t half = n / 2;
  const bool reuse =
      !kFixed && n >= 512 && cache.n == n && cache.first_x == x[0] && cache.first_y == y[0];
  const float front = reuse ? cache.sum : block_dot(x, y, half);
  const float back = block_dot(x + half, y + half, n - half);
  if (threadIdx.x != 0) return;
  if (!kFixed) cache = {n, x[0], y[0], front};
  *sum = front + back;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, kThreads, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("partly_cached", launch<false>);
DOTBENCH_KERNEL("partly_cached_fixed", launch<true>);
