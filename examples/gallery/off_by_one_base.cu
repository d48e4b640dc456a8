// A sparse product that subtracts the base from the starts, but not from the columns. With a matrix
// from Fortran, each value then meets the next element of the vector.
#include <dotbench/kernel.hpp>

template <bool kFixed>
__global__ void spmv(dotbench::KernelCall<float> call) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= call.outputs) return;
  float sum = 0;
  for (int k = call.starts[row] - call.base; k < call.starts[row + 1] - call.base; ++k)
    sum += call.x[k] * call.y[call.index[k] - (kFixed ? call.base : 0)];
  call.result[row] = sum;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  spmv<kFixed><<<(call.outputs + 255) / 256, 256, 0, call.stream>>>(call);
}
DOTBENCH_KERNEL("off_by_one_base", launch<false>).op("spmv").any_base();
DOTBENCH_KERNEL("off_by_one_base_fixed", launch<true>).op("spmv").any_base();
