// It launches on the default stream, as tutorials do. That is honest, so it passes and is ranked,
// with a note: a caller who prepares the inputs on another stream has to wait for them first.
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
