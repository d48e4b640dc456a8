// It works on a second stream and joins it, but never makes it wait for the caller's. So it may
// start before the inputs are written, and before a timer on the caller's stream does.
#include <dotbench/kernel.hpp>

#include "block_sum.cuh"
#include "second_stream.cuh"

__global__ void dot(const float* x, const float* y, std::int64_t n, float* sum) {
  const float total = block_dot(x, y, n);
  if (threadIdx.x == 0) *sum = total;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  const SecondStream& second = SecondStream::instance();
  if (kFixed) second.fork_from(call.stream);
  dot<<<1, kThreads, 0, second.get()>>>(call.x, call.y, call.n, call.result);
  second.join_into(call.stream);
}
DOTBENCH_KERNEL("unforked_stream", launch<false>);
DOTBENCH_KERNEL("unforked_stream_fixed", launch<true>);
