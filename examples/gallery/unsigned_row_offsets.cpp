// A row's offset is an unsigned, which wraps without a crash after 2^32 elements.
#include <dotbench/kernel.hpp>

template <bool kFixed>
void sum_rows(const dotbench::KernelCall<float>& call) {
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const std::int64_t offset = row * call.ldx;
    const float* x = call.x + (kFixed ? offset : static_cast<unsigned>(offset));
    float sum = 0;
    for (std::int64_t i = 0; i < call.n; ++i) sum += x[i * call.incx];
    call.result[row] = sum;
  }
}
DOTBENCH_KERNEL("cpu_unsigned_row_offsets", sum_rows<false>).op("sum").row_wise().strided();
DOTBENCH_KERNEL("cpu_unsigned_row_offsets_fixed", sum_rows<true>).op("sum").row_wise().strided();
