// Each row has a block, counted by gridDim.y. That stops at 65,535, and gridDim.x does not.
#include <dotbench/kernel.hpp>

#include "block_sum.cuh"

__global__ void sum_rows(const float* x, std::int64_t n, float* sums) {
  const std::int64_t row = blockIdx.x + blockIdx.y;
  float mine = 0;
  for (std::int64_t i = threadIdx.x; i < n; i += kThreads) mine += x[row * n + i];
  const float sum = block_sum(mine);
  if (threadIdx.x == 0) sums[row] = sum;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  const dim3 grid = kFixed ? dim3(call.rows) : dim3(1, call.rows);
  sum_rows<<<grid, kThreads, 0, call.stream>>>(call.x, call.n, call.result);
}
DOTBENCH_KERNEL("rows_on_grid_y", launch<false>).op("sum").row_wise();
DOTBENCH_KERNEL("rows_on_grid_y_fixed", launch<true>).op("sum").row_wise();
