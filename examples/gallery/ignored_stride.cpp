// It is given strides and reads the vectors as if they were contiguous.
#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  float sum = 0;
  for (std::int64_t i = 0; i < call.n; ++i) {
    sum += kFixed ? call.x[i * call.incx] * call.y[i * call.incy] : call.x[i] * call.y[i];
  }
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_ignored_stride", dot<false>).strided();
DOTBENCH_KERNEL("cpu_ignored_stride_fixed", dot<true>).strided();
