// It returns early if the largest magnitude is zero. But fmax passes over NaN, so NaN among zeros
// is lost.
#include <cmath>
#include <dotbench/kernel.hpp>

template <bool kFixed>
void norm(const dotbench::KernelCall<float>& call) {
  float largest = 0;
  double squares = 0;
  for (std::int64_t i = 0; i < call.n; ++i) largest = std::fmax(largest, std::fabs(call.x[i]));
  for (std::int64_t i = 0; i < call.n && (kFixed || largest > 0); ++i)
    squares += static_cast<double>(call.x[i]) * call.x[i];
  *call.result = static_cast<float>(std::sqrt(squares));
}
DOTBENCH_KERNEL("cpu_scale_hides_nan", norm<false>).op("nrm2");
DOTBENCH_KERNEL("cpu_scale_hides_nan_fixed", norm<true>).op("nrm2");
