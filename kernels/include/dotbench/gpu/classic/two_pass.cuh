// Each block leaves its sum in memory, and a second kernel adds those. With no atomics the order is
// fixed and the bits repeat, at the price of a second launch.
//
// `wide` is this method with float inputs and a double Sum, in which their products are exact. It
// is nearly free on a data-centre GPU, and slow on one with few double units.
#pragma once

#include "dotbench/gpu/classic/launch.cuh"
#include "dotbench/gpu/classic/tree.cuh"

namespace dotbench::detail::classic {

template <class T, class Sum>
__global__ void block_sums_kernel(Vector<T> x, Vector<T> y, Sum* block_sums) {
  Sum sum = 0;
  for (Index i : grid_stride(x.size)) sum += Sum{x[i]} * Sum{y[i]};
  sum = tree_sum(sum);
  if (threadIdx.x == 0) block_sums[blockIdx.x] = sum;
}

template <class T, class Sum>
__global__ void total_kernel(const Sum* block_sums, int blocks, T* result) {
  Sum sum{};
  for (Index block : grid_stride(blocks)) sum += block_sums[block];
  sum = tree_sum(sum);
  if (threadIdx.x == 0) *result = static_cast<T>(sum);
}

// `block_sums` has room for one Sum per block.
template <class T, class Sum>
void two_pass(Vector<T> x, Vector<T> y, T* result, Sum* block_sums, const Launch& launch) {
  launch(block_sums_kernel<T, Sum>, x, y, block_sums);
  launch.one_block()(total_kernel<T, Sum>, block_sums, launch.shape.blocks, result);
}

}  // namespace dotbench::detail::classic
