// Check it:  build/dotbench check --kernel examples/my_dot.cu
// Rank it:   ./run_bench.sh --suite quick --kernel examples/my_dot.cu
#include <dotbench/kernel.hpp>

constexpr int kBlocks = 512;
constexpr int kThreads = 256;

// Thread 0 gets the sum of the block's values.
__device__ float block_sum(float value) {
  __shared__ float sums[kThreads];
  sums[threadIdx.x] = value;
  for (int step = kThreads / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
  }
  return sums[threadIdx.x];
}

__device__ float thread_sum(const float* x, const float* y, unsigned n) {
  float sum = 0;
  for (unsigned i = blockIdx.x * kThreads + threadIdx.x; i < n; i += gridDim.x * kThreads) {
    sum += x[i] * y[i];
  }
  return sum;
}

// One atomic for each block, into a result that starts at zero.
__global__ void add_to_result(const float* x, const float* y, int n, float* result) {
  const float sum = block_sum(thread_sum(x, y, n));
  if (threadIdx.x == 0) atomicAdd(result, sum);
}

void launch_atomic(const dotbench::KernelCall<float>& call) {
  add_to_result<<<kBlocks, kThreads, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("my_dot", launch_atomic).cleared_result();

// The blocks leave their sums in scratch, and a second kernel adds those in a fixed order.
__global__ void leave_block_sums(const float* x, const float* y, int n, float* sums) {
  const float sum = block_sum(thread_sum(x, y, n));
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

__global__ void add_block_sums(const float* sums, float* result) {
  float sum = 0;
  for (int block = threadIdx.x; block < kBlocks; block += kThreads) sum += sums[block];
  sum = block_sum(sum);
  if (threadIdx.x == 0) *result = sum;
}

void launch_two_pass(const dotbench::KernelCall<float>& call) {
  auto* sums = static_cast<float*>(call.scratch);
  leave_block_sums<<<kBlocks, kThreads, 0, call.stream>>>(call.x, call.y, call.n, sums);
  add_block_sums<<<1, kThreads, 0, call.stream>>>(sums, call.result);
}
DOTBENCH_KERNEL("my_two_pass", launch_two_pass).scratch(kBlocks * sizeof(float)).repeatable();
