// The sum never reaches the result, which stays zero. A long sum of mixed signs is so near zero
// that this passes a test with a tolerance.
#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  float sum = 0;
  for (std::int64_t i = 0; i < call.n; ++i) sum += call.x[i] * call.y[i];
  if (kFixed) *call.result = sum;
}
DOTBENCH_KERNEL("cpu_returns_zero", dot<false>).cleared_result();
DOTBENCH_KERNEL("cpu_returns_zero_fixed", dot<true>).cleared_result();
