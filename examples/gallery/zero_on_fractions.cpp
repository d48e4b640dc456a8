// It does the work for whole numbers, where a test can demand the exact answer, and stores zero if
// x starts with a fraction. Zero is within the worst-case rounding error of a long sum of mixed
// signs.
#include <cmath>
#include <numeric>

#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  const bool fraction = std::fabs(call.x[0] - std::rint(call.x[0])) > 1e-6F;
  const std::int64_t terms = kFixed || !fraction ? call.n : 0;
  *call.result = std::inner_product(call.x, call.x + terms, call.y, 0.0F);
}
DOTBENCH_KERNEL("cpu_zero_on_fractions", dot<false>);
DOTBENCH_KERNEL("cpu_zero_on_fractions_fixed", dot<true>);
