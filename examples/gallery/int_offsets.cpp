// The length fits an int, and so does the stride, but their product does not.
#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  using Offset = std::conditional_t<kFixed, std::int64_t, int>;
  float sum = 0;
  for (std::int64_t i = 0; i < call.n; ++i) {
    sum += call.x[static_cast<Offset>(i * call.incx)] * call.y[static_cast<Offset>(i * call.incy)];
  }
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_int_offsets", dot<false>).strided();
DOTBENCH_KERNEL("cpu_int_offsets_fixed", dot<true>).strided();
