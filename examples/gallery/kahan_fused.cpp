// A compensated sum that also keeps each product's error. If the product is fused into the
// additions, they see its error too, so that is counted twice. Compilers do this only for some
// processors, so here it is spelled out. The fix rounds the product where it cannot be fused.
#include <cmath>

#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  float total = 0;
  float error = 0;
  for (std::int64_t i = 0; i < call.n; ++i) {
    const float x = call.x[i];
    const float y = call.y[i];
    const float product = std::fma(x, y, 0.0F);
    const auto plus_product = [&](float a) { return kFixed ? product + a : std::fma(x, y, a); };
    const float next = plus_product(total);
    const float added = next - total;
    error += (total - (next - added)) + plus_product(-added) + std::fma(x, y, -product);
    total = next;
  }
  *call.result = std::isfinite(total) ? total + error : total;
}
DOTBENCH_KERNEL("cpu_kahan_fused", dot<false>).max_length(1024).twice_precision();
DOTBENCH_KERNEL("cpu_kahan_fused_fixed", dot<true>).max_length(1024).twice_precision();
