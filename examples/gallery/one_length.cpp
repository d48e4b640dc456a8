// The length is a constant, as in many tutorials. It is right once it says so.
#include <dotbench/kernel.hpp>

constexpr int kLength = 1000;

void dot(const dotbench::KernelCall<float>& call) {
  float sum = 0;
  for (int i = 0; i < kLength; ++i) sum += call.x[i] * call.y[i];
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_one_length", dot);
DOTBENCH_KERNEL("cpu_one_length_fixed", dot).min_length(kLength).max_length(kLength);
