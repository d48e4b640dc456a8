// The length fits an int, and so does the stride, but their product does not.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void dot(dotbench::KernelCall<float> call) {
  using Offset = std::conditional_t<kFixed, std::int64_t, int>;
  const auto x_offset = static_cast<Offset>(threadIdx.x * call.incx);
  const auto y_offset = static_cast<Offset>(threadIdx.x * call.incy);
  atomicAdd(call.result, call.x[x_offset] * call.y[y_offset]);
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, call.n, 0, call.stream>>>(call);
}
DOTBENCH_KERNEL("int_offsets", launch<false>).max_length(1024).cleared_result().strided();
DOTBENCH_KERNEL("int_offsets_fixed", launch<true>).max_length(1024).cleared_result().strided();
