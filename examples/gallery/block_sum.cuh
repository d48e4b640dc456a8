// A correct sum over one block, for the kernels whose fault lies elsewhere.
#pragma once

#include <cstdint>

constexpr int kThreads = 1024;

// Every thread of a block of kThreads calls this, and gets the sum of their values.
__device__ inline float block_sum(float value) {
  __shared__ float sums[kThreads];
  __syncthreads();  // Another thread may still be reading the last sum.
  sums[threadIdx.x] = value;
  for (int step = kThreads / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
  }
  __syncthreads();
  return sums[0];
}

__device__ inline float block_dot(const float* x, const float* y, std::int64_t n) {
  float mine = 0;
  for (std::int64_t i = threadIdx.x; i < n; i += kThreads) mine += x[i] * y[i];
  return block_sum(mine);
}
