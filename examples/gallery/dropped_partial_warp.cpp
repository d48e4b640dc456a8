// A block of 200 threads has six full warps and one of 8 threads. Dividing by 32 counts six, so the
// sum of the last is never added. The fix rounds up. Here one loop plays all the threads.
#include <numeric>

#include <dotbench/kernel.hpp>

constexpr int kThreads = 200;

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  float warp_sums[32] = {};
  for (std::int64_t i = 0; i < call.n; ++i) warp_sums[i % kThreads / 32] += call.x[i] * call.y[i];
  const int warps = kFixed ? (kThreads + 31) / 32 : kThreads / 32;
  *call.result = std::accumulate(warp_sums, warp_sums + warps, 0.0F);
}
DOTBENCH_KERNEL("cpu_dropped_partial_warp", dot<false>);
DOTBENCH_KERNEL("cpu_dropped_partial_warp_fixed", dot<true>);
