// Kahan's correction of an infinite sum is inf - inf, and that NaN then replaces the infinity.
#include <cmath>

#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  float total = 0;
  float excess = 0;
  for (std::int64_t i = 0; i < call.n; ++i) {
    const float term = call.x[i] * call.y[i] - excess;
    const float next = total + term;
    excess = kFixed && !std::isfinite(next) ? 0 : (next - total) - term;
    total = next;
  }
  *call.result = total;
}
DOTBENCH_KERNEL("cpu_kahan_infinity", dot<false>);
DOTBENCH_KERNEL("cpu_kahan_infinity_fixed", dot<true>);
