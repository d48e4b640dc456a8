// Each thread adds its term with a plain +=. That is right until an index repeats: two threads then
// read the same old sum, and one addition is overwritten. The fix is an atomic.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void scatter(const float* x, const int* index, int n, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  if (kFixed) {
    atomicAdd(out + index[i], x[i]);
  } else {
    out[index[i]] += x[i];
  }
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  scatter<kFixed>
      <<<(call.n + 255) / 256, 256, 0, call.stream>>>(call.x, call.index, call.n, call.result);
}
DOTBENCH_KERNEL("lost_update", launch<false>).op("scatter").cleared_result();
DOTBENCH_KERNEL("lost_update_fixed", launch<true>).op("scatter").cleared_result();
