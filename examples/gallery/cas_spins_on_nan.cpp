// The loop ends when the value that it replaced equals the value that it assumed, and NaN equals
// nothing. The fix compares bits. So as not to wedge a shared machine, this one gives up after
// about a second and a half, and leaves zero.
#include <atomic>
#include <chrono>

#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(1500);
  std::atomic<float> sum{0};
  for (std::int64_t i = 0; i < call.n; ++i) {
    for (bool added = false; !added;) {
      const float assumed = sum;
      float seen = assumed;
      const bool same_bits = sum.compare_exchange_strong(seen, assumed + call.x[i] * call.y[i]);
      added = kFixed ? same_bits : seen == assumed;
      if (!added && std::chrono::steady_clock::now() > deadline) return;
    }
  }
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_cas_spins_on_nan", dot<false>).max_length(1024).cleared_result();
DOTBENCH_KERNEL("cpu_cas_spins_on_nan_fixed", dot<true>).max_length(1024).cleared_result();
