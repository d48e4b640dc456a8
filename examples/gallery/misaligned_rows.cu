// A float4 must lie at a multiple of 16 bytes. The first row does, but the next only if the length
// is a multiple of 4. It is right once it says what it needs.
#include <dotbench/kernel.hpp>

#include "block_sum.cuh"

__global__ void sum_rows(const float* x, std::int64_t n, float* sums) {
  const float* row = x + blockIdx.x * n;
  float mine = threadIdx.x < n % 4 ? row[n - 1 - threadIdx.x] : 0;
  for (std::int64_t i = threadIdx.x; i < n / 4; i += kThreads) {
    const float4 pack = reinterpret_cast<const float4*>(row)[i];
    mine += (pack.x + pack.y) + (pack.z + pack.w);
  }
  const float sum = block_sum(mine);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

void launch(const dotbench::KernelCall<float>& call) {
  sum_rows<<<call.rows, kThreads, 0, call.stream>>>(call.x, call.n, call.result);
}
DOTBENCH_KERNEL("misaligned_rows", launch).op("sum").row_wise();
DOTBENCH_KERNEL("misaligned_rows_fixed", launch).op("sum").row_wise().aligned(16);
