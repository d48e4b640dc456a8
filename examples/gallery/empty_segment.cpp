// Each sum starts from its first term. A segment without terms then gets its neighbour's, as it
// does from numpy.add.reduceat. The fix is to start from zero.
#include <dotbench/kernel.hpp>

template <bool kFixed>
void segments(const dotbench::KernelCall<float>& call) {
  for (std::int64_t j = 0; j < call.outputs; ++j) {
    int i = call.starts[j];
    float sum = kFixed ? 0 : call.x[i++];
    for (; i < call.starts[j + 1]; ++i) sum += call.x[i];
    call.result[j] = sum;
  }
}
DOTBENCH_KERNEL("cpu_empty_segment", segments<false>).op("segments");
DOTBENCH_KERNEL("cpu_empty_segment_fixed", segments<true>).op("segments");
