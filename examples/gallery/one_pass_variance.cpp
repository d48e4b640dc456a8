// The mean of the squares less the square of the mean. On data around zero it is right. Where the
// mean is large the two cancel, and what is left can even be negative.
#include <dotbench/kernel.hpp>

template <bool kFixed>
void variance(const dotbench::KernelCall<float>& call) {
  const auto n = static_cast<float>(call.n);
  float sum = 0;
  for (std::int64_t i = 0; i < call.n; ++i) sum += call.x[i];
  const float mean = sum / n;
  const float centre = kFixed ? mean : 0;
  float squares = 0;
  for (std::int64_t i = 0; i < call.n; ++i) squares += (call.x[i] - centre) * (call.x[i] - centre);
  if (!kFixed) squares -= n * mean * mean;
  *call.result = squares / static_cast<float>(call.n - call.ddof);
}
DOTBENCH_KERNEL("cpu_one_pass_variance", variance<false>).op("var");
DOTBENCH_KERNEL("cpu_one_pass_variance_fixed", variance<true>).op("var");
