// The last thread adds up the others' sums without waiting for them. On a short vector it has no
// loads of its own to wait for, so it finds what an earlier launch left there.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void dot(const float* x, const float* y, int n, float* sum) {
  __shared__ float sums[256];
  float mine = 0;
  for (int i = threadIdx.x; i < n; i += 256) mine += x[i] * y[i];
  sums[threadIdx.x] = mine;
  if (kFixed) __syncthreads();
  if (threadIdx.x == 255) {
    float total = 0;
    for (int t = 0; t < 256; ++t) total += sums[t];
    *sum = total;
  }
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, 256, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("missing_barrier", launch<false>).max_length(1024);
DOTBENCH_KERNEL("missing_barrier_fixed", launch<true>).max_length(1024);
