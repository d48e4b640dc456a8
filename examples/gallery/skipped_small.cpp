// It saves the load of y wherever x is "too small to matter". But y may be large there, and in
// other units all of x is small. The fix has no threshold.
#include <cmath>

#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  float sum = 0;
  for (std::int64_t i = 0; i < call.n; ++i) {
    if (!kFixed && std::fabs(call.x[i]) < 1e-3F) continue;
    sum += call.x[i] * call.y[i];
  }
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_skipped_small", dot<false>);
DOTBENCH_KERNEL("cpu_skipped_small_fixed", dot<true>);
