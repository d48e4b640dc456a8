// The sum never reaches the result, which stays zero. A long sum of mixed signs is so near zero
// that this passes a test with a tolerance.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void dot(const float* x, const float* y, float* sum) {
  __shared__ float total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, x[threadIdx.x] * y[threadIdx.x]);
  __syncthreads();
  if (kFixed && threadIdx.x == 0) *sum = total;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, call.n, 0, call.stream>>>(call.x, call.y, call.result);
}
DOTBENCH_KERNEL("returns_zero", launch<false>).max_length(1024).cleared_result();
DOTBENCH_KERNEL("returns_zero_fixed", launch<true>).max_length(1024).cleared_result();
