// It launches on the default stream, which does not wait for the caller's. That goes unnoticed
// until the caller's stream is still busy with the inputs.
#include <dotbench/kernel.hpp>

__global__ void dot(const float* x, const float* y, int n, float* sum) {
  float total = 0;
  for (int i = 0; i < n; ++i) total += x[i] * y[i];
  *sum = total;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<<<1, 1, 0, kFixed ? call.stream : nullptr>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("wrong_stream", launch<false>).max_length(1024);
DOTBENCH_KERNEL("wrong_stream_fixed", launch<true>).max_length(1024);
