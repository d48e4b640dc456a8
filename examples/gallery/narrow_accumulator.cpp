// The running sum is a bfloat16, which has 8 of the 24 bits of a float. Once it is some 500 times
// as large as its terms, it stops growing.
#include <cmath>

#include <dotbench/kernel.hpp>

float round_to_8_bits(float value) {
  int exponent = 0;
  const float fraction = std::frexp(value, &exponent);
  return std::ldexp(std::rint(fraction * 256) / 256, exponent);
}

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  float sum = 0;
  for (std::int64_t i = 0; i < call.n; ++i) {
    sum += call.x[i] * call.y[i];
    if (!kFixed) sum = round_to_8_bits(sum);
  }
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_narrow_accumulator", dot<false>);
DOTBENCH_KERNEL("cpu_narrow_accumulator_fixed", dot<true>);
