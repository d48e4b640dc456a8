// The kernels of the stored runs. With REGRESSED, one is slower, one wrong and one renamed.
#include <numeric>

#include <dotbench/kernel.hpp>

#ifdef REGRESSED
constexpr bool kRegressed = true;
#else
constexpr bool kRegressed = false;
#endif

template <int kPasses, int kError>
void dot(const dotbench::KernelCall<float>& call) {
  volatile float sum = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    sum = std::inner_product(call.x, call.x + call.n, call.y, sum * 0);
  }
  *call.result = sum + kError;
}
DOTBENCH_KERNEL("slowed", dot<kRegressed ? 100 : 1, 0>).repeatable();
DOTBENCH_KERNEL("broken", dot<1, kRegressed ? 1 : 0>).repeatable();
DOTBENCH_KERNEL(kRegressed ? "added" : "removed", dot<1, 0>).repeatable();
