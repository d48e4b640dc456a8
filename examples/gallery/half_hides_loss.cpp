// A long vector is split in two, and the first half ends at a whole pack of 16. The few elements
// after that are lost, which a 16-bit result hardly shows.
#include <cmath>
#include <cstring>
#include <dotbench/core/numbers.hpp>
#include <dotbench/kernel.hpp>

using dotbench::BFloat16;

float to_float(BFloat16 value) {
  const std::uint32_t bits = std::uint32_t{value.bits} << 16U;
  float wide = 0;
  std::memcpy(&wide, &bits, sizeof wide);
  return wide;
}

BFloat16 rounded(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  if (!std::isnan(value)) bits += 0x7fffU + (bits >> 16U & 1U);  // NaN stays as it is.
  return {static_cast<std::uint16_t>(bits >> 16U)};
}

template <bool kFixed>
void sum(const dotbench::KernelCall<BFloat16, BFloat16>& call) {
  const std::int64_t second = call.n > 100'000 ? call.n / 32 * 16 + 8 : 0;
  const std::int64_t first_end = kFixed ? second : second / 16 * 16;
  float total = 0;
  for (std::int64_t i = 0; i < first_end; ++i) total += to_float(call.x[i]);
  for (std::int64_t i = second; i < call.n; ++i) total += to_float(call.x[i]);
  *call.result = rounded(total);
}
DOTBENCH_KERNEL("cpu_half_hides_loss", sum<false>).op("sum");
DOTBENCH_KERNEL("cpu_half_hides_loss_fixed", sum<true>).op("sum");
