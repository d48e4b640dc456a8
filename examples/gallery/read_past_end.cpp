// `<=` reads one element too many. That goes unnoticed while the memory there holds zero.
#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  float sum = 0;
  for (std::int64_t i = 0; kFixed ? i < call.n : i <= call.n; ++i) sum += call.x[i] * call.y[i];
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_read_past_end", dot<false>);
DOTBENCH_KERNEL("cpu_read_past_end_fixed", dot<true>);
