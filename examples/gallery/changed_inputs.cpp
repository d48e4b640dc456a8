// It stores the products over x before it adds them. The first result is right, and the caller has
// lost x. The fix stores them in scratch.
#include <numeric>

#include <dotbench/kernel.hpp>

std::size_t room_for_products(std::int64_t n) { return n * sizeof(float); }

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  float* products = kFixed ? static_cast<float*>(call.scratch) : const_cast<float*>(call.x);
  for (std::int64_t i = 0; i < call.n; ++i) products[i] = call.x[i] * call.y[i];
  *call.result = std::accumulate(products, products + call.n, 0.0F);
}
DOTBENCH_KERNEL("cpu_changed_inputs", dot<false>);
DOTBENCH_KERNEL("cpu_changed_inputs_fixed", dot<true>).scratch_for(room_for_products);
