// A sparse product that subtracts the base from the starts, but not from the columns. With a matrix
// from Fortran, each value then meets the next element of the vector.
#include <dotbench/kernel.hpp>

template <bool kFixed>
void spmv(const dotbench::KernelCall<float>& call) {
  for (std::int64_t row = 0; row < call.outputs; ++row) {
    float sum = 0;
    for (int k = call.starts[row] - call.base; k < call.starts[row + 1] - call.base; ++k)
      sum += call.x[k] * call.y[call.index[k] - (kFixed ? call.base : 0)];
    call.result[row] = sum;
  }
}
DOTBENCH_KERNEL("cpu_off_by_one_base", spmv<false>).op("spmv").any_base();
DOTBENCH_KERNEL("cpu_off_by_one_base_fixed", spmv<true>).op("spmv").any_base();
