// Check it:  build/dotbench check --kernel examples/my_row_sums.cu
// Rank it:   build/dotbench --kernel examples/my_row_sums.cu --op sum --type f16
//                           --shape 4096x4096 --axis 1
#include <cuda_fp16.h>

#include <dotbench/kernel.hpp>

// A warp adds each row, two halves at a time.
__global__ void row_sums(const __half2* x, int pairs, int rows, float* sums) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  float sum = 0;
  for (int i = threadIdx.x; i < pairs; i += warpSize) {
    const float2 two = __half22float2(x[static_cast<long long>(row) * pairs + i]);
    sum += two.x + two.y;
  }
  for (int lanes = warpSize / 2; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
  if (threadIdx.x == 0) sums[row] = sum;
}

void launch(const dotbench::KernelCall<__half>& call) {
  const int warps = call.param("warps");
  row_sums<<<(call.rows + warps - 1) / warps, dim3(32, warps), 0, call.stream>>>(
      reinterpret_cast<const __half2*>(call.x), call.n / 2, call.rows, call.result);
}
DOTBENCH_KERNEL("my_row_sums", launch)
    .op("sum")
    .row_wise()
    .aligned(4)
    .length_multiple(2)
    .repeatable()
    .sweep("warps", {1, 4, 16});
