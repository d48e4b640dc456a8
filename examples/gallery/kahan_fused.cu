// A compensated sum that also keeps each product's error. If the product is fused into the
// additions, they see its error too, so that is counted twice. nvcc may fuse any `a * b + c`, and
// here that is spelled out, so as not to depend on its version. __fmul_rn is never fused.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void dot(const float* x, const float* y, int n, float* sum) {
  float total = 0;
  float error = 0;
  for (int i = 0; i < n; ++i) {
    const float product = __fmul_rn(x[i], y[i]);
    const float next = kFixed ? product + total : fmaf(x[i], y[i], total);
    const float added = next - total;
    const float rest = kFixed ? product - added : fmaf(x[i], y[i], -added);
    error += (total - (next - added)) + rest + fmaf(x[i], y[i], -product);
    total = next;
  }
  *sum = isfinite(total) ? total + error : total;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, 1, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("kahan_fused", launch<false>).max_length(1024).twice_precision();
DOTBENCH_KERNEL("kahan_fused_fixed", launch<true>).max_length(1024).twice_precision();
