// The grid is capped at 8,192 blocks, one for each row, and no block goes on to a second row.
#include <algorithm>
#include <dotbench/kernel.hpp>
#include <numeric>

template <bool kFixed>
void sum_rows(const dotbench::KernelCall<float>& call) {
  const std::int64_t blocks = std::min<std::int64_t>(call.rows, 8192);
  for (std::int64_t block = 0; block < blocks; ++block) {
    for (std::int64_t row = block; row < (kFixed ? call.rows : blocks); row += blocks) {
      const float* x = call.x + row * call.ldx;
      call.result[row] = std::accumulate(x, x + call.n, 0.0F);
    }
  }
}
DOTBENCH_KERNEL("cpu_capped_grid", sum_rows<false>).op("sum").row_wise();
DOTBENCH_KERNEL("cpu_capped_grid_fixed", sum_rows<true>).op("sum").row_wise();
