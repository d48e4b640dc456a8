// Two threads each read the sum, add to it and write it back, so one addition is overwritten. They
// wait for each other after reading, as the threads of a warp do. The fix is a lock.
#include <atomic>
#include <mutex>
#include <thread>

#include <dotbench/kernel.hpp>

template <bool kFixed>
void dot(const dotbench::KernelCall<float>& call) {
  std::atomic<float> sum{0};
  std::atomic<int> arrived{0};
  std::mutex turn;
  const auto add_every_other = [&](int first) {
    float mine = 0;
    for (int i = first; i < call.n; i += 2) mine += call.x[i] * call.y[i];
    std::unique_lock<std::mutex> lock(turn, std::defer_lock);
    if (kFixed) lock.lock();
    const float seen = sum;
    ++arrived;
    while (!kFixed && arrived < 2) std::this_thread::yield();
    sum = seen + mine;
  };
  std::thread other(add_every_other, 1);
  add_every_other(0);
  other.join();
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_racing_add", dot<false>).max_length(1024);
DOTBENCH_KERNEL("cpu_racing_add_fixed", dot<true>).max_length(1024);
