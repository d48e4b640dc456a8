// The lanes past the end of the last tile are filled with 1, which leaves a product as it is, but
// not a sum. Each of them adds 1 to the result. The fix fills them with 0.
#include <dotbench/kernel.hpp>

constexpr int kLanes = 16;

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  constexpr float kPadding = kFixed ? 0 : 1;
  float sum = 0;
  for (std::int64_t tile = 0; tile < call.n; tile += kLanes) {
    for (std::int64_t i = tile; i < tile + kLanes; ++i) {
      sum += i < call.n ? call.x[i] * call.y[i] : kPadding;
    }
  }
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_padding_lanes", dot<false>);
DOTBENCH_KERNEL("cpu_padding_lanes_fixed", dot<true>);
