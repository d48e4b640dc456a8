// It stores the products over x before it adds them. The first result is right, and the caller has
// lost x. The fix stores them in scratch.
#include <dotbench/kernel.hpp>

#include "block_sum.cuh"

__global__ void dot(const float* x, const float* y, std::int64_t n, float* products, float* sum) {
  for (std::int64_t i = threadIdx.x; i < n; i += kThreads) products[i] = x[i] * y[i];
  float mine = 0;
  for (std::int64_t i = threadIdx.x; i < n; i += kThreads) mine += products[i];
  const float total = block_sum(mine);
  if (threadIdx.x == 0) *sum = total;
}

std::size_t room_for_products(std::int64_t n) { return n * sizeof(float); }

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  float* products = kFixed ? static_cast<float*>(call.scratch) : const_cast<float*>(call.x);
  dot<<<1, kThreads, 0, call.stream>>>(call.x, call.y, call.n, products, call.result);
}
DOTBENCH_KERNEL("changed_inputs", launch<false>);
DOTBENCH_KERNEL("changed_inputs_fixed", launch<true>).scratch_for(room_for_products);
