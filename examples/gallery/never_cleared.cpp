// It adds to whatever the result held. That works once, on fresh memory that happens to be zero.
#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  if (kFixed) *call.result = 0;
  for (std::int64_t i = 0; i < call.n; ++i) *call.result += call.x[i] * call.y[i];
}
DOTBENCH_KERNEL("cpu_never_cleared", dot<false>);
DOTBENCH_KERNEL("cpu_never_cleared_fixed", dot<true>);
