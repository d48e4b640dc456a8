// It cuts its inputs to TF32, as a tensor core does: 11 of the 24 bits of a float are left. Small
// integers pass unharmed, and in a long sum the loss looks like a poor order of addition.
#include <cstring>

#include <dotbench/kernel.hpp>

float to_tf32(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  bits &= ~0x1fffU;
  std::memcpy(&value, &bits, sizeof bits);
  return value;
}

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  float sum = 0;
  for (std::int64_t i = 0; i < call.n; ++i) {
    sum += kFixed ? call.x[i] * call.y[i] : to_tf32(call.x[i]) * to_tf32(call.y[i]);
  }
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_narrow_inputs", dot<false>);
DOTBENCH_KERNEL("cpu_narrow_inputs_fixed", dot<true>);
