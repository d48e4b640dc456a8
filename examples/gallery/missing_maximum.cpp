// A softmax that takes exp of the elements as they are. It is right until one of them passes 88.
#include <algorithm>
#include <cmath>
#include <dotbench/kernel.hpp>

template <bool kFixed>
void softmax(const dotbench::KernelCall<float>& call) {
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const float* x = call.x + row * call.ldx;
    float* out = call.result + row * call.n;
    const float largest = kFixed ? *std::max_element(x, x + call.n) : 0;
    float sum = 0;
    for (std::int64_t i = 0; i < call.n; ++i) sum += out[i] = std::exp(x[i] - largest);
    for (std::int64_t i = 0; i < call.n; ++i) out[i] /= sum;
  }
}
DOTBENCH_KERNEL("cpu_missing_maximum", softmax<false>).op("softmax");
DOTBENCH_KERNEL("cpu_missing_maximum_fixed", softmax<true>).op("softmax");
