// Each sum starts from its first term. A segment without terms then gets its neighbour's, as it
// does from numpy.add.reduceat. The fix is to start from zero.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void segments(const float* x, const int* starts, int outputs, float* out) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j >= outputs) return;
  int i = starts[j];
  float sum = kFixed ? 0 : x[i++];
  for (; i < starts[j + 1]; ++i) sum += x[i];
  out[j] = sum;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  segments<kFixed><<<(call.outputs + 255) / 256, 256, 0, call.stream>>>(call.x, call.starts,
                                                                        call.outputs, call.result);
}
DOTBENCH_KERNEL("empty_segment", launch<false>).op("segments");
DOTBENCH_KERNEL("empty_segment_fixed", launch<true>).op("segments");
