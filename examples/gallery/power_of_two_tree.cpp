// Halving an odd count rounds down and leaves one sum out. The fix rounds up.
#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  float sums[1024] = {};
  for (int i = 0; i < call.n; ++i) sums[i] = call.x[i] * call.y[i];
  for (auto count = call.n; count > 1;) {
    const auto kept = kFixed ? (count + 1) / 2 : count / 2;
    for (int i = 0; i < count / 2; ++i) sums[i] += sums[i + kept];
    count = kept;
  }
  *call.result = sums[0];
}
DOTBENCH_KERNEL("cpu_power_of_two_tree", dot<false>).max_length(1024);
DOTBENCH_KERNEL("cpu_power_of_two_tree_fixed", dot<true>).max_length(1024);
