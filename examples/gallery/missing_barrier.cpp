// One thread reads the other's sum without waiting for it.
#include <atomic>
#include <thread>

#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  const auto every_other = [&](int first) {
    float sum = 0;
    for (int i = first; i < call.n; i += 2) sum += call.x[i] * call.y[i];
    return sum;
  };
  std::atomic<float> theirs{0};
  std::thread other([&] { theirs = every_other(1); });
  const float mine = every_other(0);
  if (kFixed) other.join();
  *call.result = mine + theirs;
  if (other.joinable()) other.join();
}
DOTBENCH_KERNEL("cpu_missing_barrier", dot<false>).max_length(1024);
DOTBENCH_KERNEL("cpu_missing_barrier_fixed", dot<true>).max_length(1024);
