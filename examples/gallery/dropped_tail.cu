// Each thread takes four elements, and nobody takes the last n % 4.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void dot(const float* x, const float* y, int n, float* sum) {
  const int first = 4 * threadIdx.x;
  const int end = kFixed ? n : n / 4 * 4;
  for (int i = first; i < first + 4 && i < end; ++i) atomicAdd(sum, x[i] * y[i]);
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, 256, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("dropped_tail", launch<false>).max_length(1024).cleared_result();
DOTBENCH_KERNEL("dropped_tail_fixed", launch<true>).max_length(1024).cleared_result();
