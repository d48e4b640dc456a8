// Textbook kernels, which leave one sum for each block and have no launcher. dotbench launches them
// and adds those sums.
//
// Check them:  build/dotbench check --kernel examples/my_block_sums.cu
#include <dotbench/kernel.hpp>

__device__ void leave_block_sum(float value, float* block_sums) {
  extern __shared__ float sums[];
  sums[threadIdx.x] = value;
  for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
  }
  if (threadIdx.x == 0) block_sums[blockIdx.x] = sums[0];
}

// One element for each thread, in as many blocks as that takes.
__global__ void dot(const float* x, const float* y, float* block_sums, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  leave_block_sum(i < n ? x[i] * y[i] : 0, block_sums);
}
DOTBENCH_BLOCK_SUMS("block_dot", dot, 256).repeatable();

// Each thread adds two elements as it loads them. With one input, it is a sum.
__global__ void sum(const float* x, float* block_sums, unsigned n) {
  const unsigned i = 2 * blockIdx.x * blockDim.x + threadIdx.x;
  leave_block_sum((i < n ? x[i] : 0) + (i + blockDim.x < n ? x[i + blockDim.x] : 0), block_sums);
}
DOTBENCH_BLOCK_SUMS("block_sum", sum, 256, dotbench::PerThread{2});

// A fixed grid loops over the vector. dotbench takes the root of a norm.
__global__ void squares(unsigned n, const float* x, float* block_sums) {
  float mine = 0;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    mine += x[i] * x[i];
  leave_block_sum(mine, block_sums);
}
DOTBENCH_BLOCK_SUMS("block_norm", squares, 256, dotbench::Blocks{512}).op("nrm2").unscaled();
