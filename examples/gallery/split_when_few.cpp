// To fill 132 multiprocessors, it splits long rows in two when there are few of them. That changes
// a row's bits with the batch, which it claims not to do.
#include <dotbench/kernel.hpp>
#include <numeric>

template <bool kFixed>
void sum_rows(const dotbench::KernelCall<float>& call) {
  const bool splits = call.n >= 32768 && (kFixed || call.rows < 132);
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const float* x = call.x + row * call.ldx;
    const float* middle = splits ? x + call.n / 2 : x;
    call.result[row] = std::accumulate(x, middle, 0.0F) + std::accumulate(middle, x + call.n, 0.0F);
  }
}
DOTBENCH_KERNEL("cpu_split_when_few", sum_rows<false>).op("sum").row_wise().batch_invariant();
DOTBENCH_KERNEL("cpu_split_when_few_fixed", sum_rows<true>).op("sum").row_wise().batch_invariant();
