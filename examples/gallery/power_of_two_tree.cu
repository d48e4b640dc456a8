// Halving an odd count rounds down and leaves one sum out. The fix rounds up.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void dot(const float* x, const float* y, int n, float* sum) {
  __shared__ float sums[1024];
  const int t = threadIdx.x;
  sums[t] = x[t] * y[t];
  for (int count = n; count > 1;) {
    const int kept = kFixed ? (count + 1) / 2 : count / 2;
    __syncthreads();
    if (t < count / 2) sums[t] += sums[t + kept];
    count = kept;
  }
  if (t == 0) *sum = sums[0];
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, call.n, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("power_of_two_tree", launch<false>).max_length(1024);
DOTBENCH_KERNEL("power_of_two_tree_fixed", launch<true>).max_length(1024);
