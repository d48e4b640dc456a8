// It is given strides and reads the vectors as if they were contiguous.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void dot(dotbench::KernelCall<float> call) {
  const std::int64_t i = threadIdx.x;
  atomicAdd(call.result,
            kFixed ? call.x[i * call.incx] * call.y[i * call.incy] : call.x[i] * call.y[i]);
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, call.n, 0, call.stream>>>(call);
}
DOTBENCH_KERNEL("ignored_stride", launch<false>).max_length(1024).cleared_result().strided();
DOTBENCH_KERNEL("ignored_stride_fixed", launch<true>).max_length(1024).cleared_result().strided();
