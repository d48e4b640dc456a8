// Check it:  build/dotbench check --kernel examples/my_dot.cpp
// Rank it:   ./run_bench.sh --suite quick --device cpu --kernel examples/my_dot.cpp
#include <dotbench/kernel.hpp>

// Four sums, so that an addition need not wait for the one before.
template <class T>
void unrolled(const dotbench::KernelCall<T>& call) {
  T sums[4] = {};
  std::int64_t i = 0;
  for (; i + 4 <= call.n; i += 4) {
    for (int lane = 0; lane < 4; ++lane) sums[lane] += call.x[i + lane] * call.y[i + lane];
  }
  for (; i < call.n; ++i) sums[0] += call.x[i] * call.y[i];
  *call.result = (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

DOTBENCH_KERNEL("my_cpu_dot", unrolled<float>).repeatable();
DOTBENCH_KERNEL("my_cpu_dot", unrolled<double>).repeatable();
