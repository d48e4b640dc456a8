// A block of 200 threads has six full warps and one of 8 threads. Dividing by 32 counts six, so the
// sum of the last is never added. The fix rounds up.
#include <dotbench/kernel.hpp>

constexpr int kThreads = 200;

template <bool kFixed>
__global__ void dot(const float* x, const float* y, std::int64_t n, float* sum) {
  __shared__ float warp_sums[32];
  if (threadIdx.x < 32) warp_sums[threadIdx.x] = 0;
  __syncthreads();
  float mine = 0;
  for (std::int64_t i = threadIdx.x; i < n; i += kThreads) mine += x[i] * y[i];
  atomicAdd(&warp_sums[threadIdx.x / 32], mine);
  __syncthreads();
  if (threadIdx.x != 0) return;
  const int warps = kFixed ? (kThreads + 31) / 32 : kThreads / 32;
  float total = 0;
  for (int warp = 0; warp < warps; ++warp) total += warp_sums[warp];
  *sum = total;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, kThreads, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("dropped_partial_warp", launch<false>);
DOTBENCH_KERNEL("dropped_partial_warp_fixed", launch<true>);
