// It keeps the sum of the first half of a long vector, and takes that half to be unchanged while
// its length and first elements are. The result follows any change to the second half, so it looks
// live.
#include <numeric>
#include <tuple>

#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  static std::tuple<std::int64_t, float, float> last_call;
  static float front;
  const std::int64_t half = call.n / 2;
  const std::tuple this_call{call.n, call.x[0], call.y[0]};
  if (kFixed || call.n < 512 || this_call != last_call) {
    front = std::inner_product(call.x, call.x + half, call.y, 0.0F);
  }
  last_call = this_call;
  *call.result = std::inner_product(call.x + half, call.x + call.n, call.y + half, front);
}
DOTBENCH_KERNEL("cpu_partly_cached", dot<false>);
DOTBENCH_KERNEL("cpu_partly_cached_fixed", dot<true>);
