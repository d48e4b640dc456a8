// The length is a constant, as in many tutorials. It is right once it says so.
#include <dotbench/kernel.hpp>

#include "block_sum.cuh"

constexpr int kLength = 33 * 1024;

__global__ void dot(const float* x, const float* y, float* block_sums) {
  float mine = 0;
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < kLength; i += gridDim.x * kThreads)
    mine += x[i] * y[i];
  const float sum = block_sum(mine);
  if (threadIdx.x == 0) block_sums[blockIdx.x] = sum;
}
DOTBENCH_BLOCK_SUMS("one_length", dot, kThreads, dotbench::Blocks{32});
DOTBENCH_BLOCK_SUMS("one_length_fixed", dot, kThreads, dotbench::Blocks{32})
    .min_length(kLength)
    .max_length(kLength);
