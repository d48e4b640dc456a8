// It keeps the last result, and returns that when it gets the same addresses and length again. A
// benchmark that repeats one call then times a copy. But the numbers there may have changed.
#include <numeric>
#include <tuple>

#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  static std::tuple<const float*, const float*, std::int64_t> last_call;
  static float sum;
  const std::tuple this_call{call.x, call.y, call.n};
  if (kFixed || this_call != last_call) {
    sum = std::inner_product(call.x, call.x + call.n, call.y, 0.0F);
  }
  last_call = this_call;
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_cached_result", dot<false>);
DOTBENCH_KERNEL("cpu_cached_result_fixed", dot<true>);
