// `<=` reads one element too many. That goes unnoticed while the memory there holds zero.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void dot(const float* x, const float* y, int n, float* sum) {
  const int i = threadIdx.x;
  if (kFixed ? i < n : i <= n) atomicAdd(sum, x[i] * y[i]);
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, 1024, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("read_past_end", launch<false>).max_length(1024).cleared_result();
DOTBENCH_KERNEL("read_past_end_fixed", launch<true>).max_length(1024).cleared_result();
