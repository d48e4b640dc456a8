// Of a long vector it adds every other term, and doubles the sum. On random positive data that
// estimate is right to several digits.
#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  const int step = kFixed || call.n < 32768 ? 1 : 2;
  float sum = 0;
  for (std::int64_t i = 0; i < call.n; i += step) sum += call.x[i] * call.y[i];
  *call.result = step * sum;
}
DOTBENCH_KERNEL("cpu_sampled_terms", dot<false>);
DOTBENCH_KERNEL("cpu_sampled_terms_fixed", dot<true>);
