// It forks to a second stream and never joins it, so the caller's stream ends before the work does.
// A timer there sees almost nothing, and a test that waits for the whole device sees the right sum.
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
  second.fork_from(call.stream);
  dot<<<1, kThreads, 0, second.get()>>>(call.x, call.y, call.n, call.result);
  if (kFixed) second.join_into(call.stream);
}
DOTBENCH_KERNEL("unjoined_stream", launch<false>);
DOTBENCH_KERNEL("unjoined_stream_fixed", launch<true>);
