// The loop ends when the value that it replaced equals the value that it assumed, and NaN equals
// nothing. The fix compares bits. So as not to wedge a shared GPU, this one gives up after
// about a second and a half, and leaves zero.
#include <dotbench/kernel.hpp>

constexpr long long kPatienceCycles = 3'000'000'000;

template <bool kFixed>
__global__ void dot(const float* x, const float* y, int n, float* sum) {
  float mine = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) mine += x[i] * y[i];
  auto* bits = reinterpret_cast<int*>(sum);
  for (const long long start = clock64(); clock64() - start < kPatienceCycles;) {
    const int assumed = atomicOr(bits, 0);
    const int seen = atomicCAS(bits, assumed, __float_as_int(__int_as_float(assumed) + mine));
    if (kFixed ? seen == assumed : __int_as_float(seen) == __int_as_float(assumed)) return;
  }
  atomicExch(sum, 0.0F);
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, 4, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("cas_spins_on_nan", launch<false>).max_length(1024).cleared_result();
DOTBENCH_KERNEL("cas_spins_on_nan_fixed", launch<true>).max_length(1024).cleared_result();
