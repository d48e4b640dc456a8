// Each range of widths has its own path, and the one for middling rows forgets an odd last element.
#include <dotbench/kernel.hpp>
#include <numeric>

template <bool kFixed>
float sum_in_pairs(const float* x, std::int64_t n) {
  float sum = 0;
  for (std::int64_t i = 0; i + 2 <= n; i += 2) sum += x[i] + x[i + 1];
  return kFixed && n % 2 == 1 ? sum + x[n - 1] : sum;
}

template <bool kFixed>
void sum_rows(const dotbench::KernelCall<float>& call) {
  const bool middling = call.n > 2048 && call.n <= 8192;
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const float* x = call.x + row * call.ldx;
    call.result[row] =
        middling ? sum_in_pairs<kFixed>(x, call.n) : std::accumulate(x, x + call.n, 0.0F);
  }
}
DOTBENCH_KERNEL("cpu_one_path_loses_tail", sum_rows<false>).op("sum").row_wise();
DOTBENCH_KERNEL("cpu_one_path_loses_tail_fixed", sum_rows<true>).op("sum").row_wise();
