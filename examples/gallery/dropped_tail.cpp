// The loop takes four elements at a time, and nothing takes the last n % 4.
#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  float sum = 0;
  std::int64_t i = 0;
  for (; i + 4 <= call.n; i += 4) {
    for (int lane = 0; lane < 4; ++lane) sum += call.x[i + lane] * call.y[i + lane];
  }
  for (; kFixed && i < call.n; ++i) sum += call.x[i] * call.y[i];
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_dropped_tail", dot<false>);
DOTBENCH_KERNEL("cpu_dropped_tail_fixed", dot<true>);
