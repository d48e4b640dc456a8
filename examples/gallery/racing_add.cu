// Every thread reads the sum, adds to it and writes it back, so most additions are overwritten.
// The barrier after it changes nothing. The fix is an atomic.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void dot(const float* x, const float* y, float* sum) {
  const int i = threadIdx.x;
  if (kFixed) {
    atomicAdd(sum, x[i] * y[i]);
  } else {
    *sum += x[i] * y[i];
  }
  __syncthreads();
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, call.n, 0, call.stream>>>(call.x, call.y, call.result);
}
DOTBENCH_KERNEL("racing_add", launch<false>).max_length(1024).cleared_result();
DOTBENCH_KERNEL("racing_add_fixed", launch<true>).max_length(1024).cleared_result();
