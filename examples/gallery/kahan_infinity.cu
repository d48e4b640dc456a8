// Kahan's correction of an infinite sum is inf - inf, and that NaN then replaces the infinity.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void dot(const float* x, const float* y, int n, float* sum) {
  float total = 0;
  float excess = 0;
  for (int i = 0; i < n; ++i) {
    const float term = x[i] * y[i] - excess;
    const float next = total + term;
    excess = kFixed && !isfinite(next) ? 0 : (next - total) - term;
    total = next;
  }
  *sum = total;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, 1, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("kahan_infinity", launch<false>).max_length(1024);
DOTBENCH_KERNEL("kahan_infinity_fixed", launch<true>).max_length(1024);
