// Every addition, in a thread and through both merges, keeps what it rounded away. The error then
// no longer grows with n. Each product is still rounded, so cancellation defeats it all the same.
#pragma once

#include "dotbench/core/arithmetic.hpp"
#include "dotbench/gpu/classic/launch.cuh"
#include "dotbench/gpu/classic/two_pass.cuh"

namespace dotbench::detail::classic {

template <class T>
struct Compensated {
  T sum;
  T lost;

  // Unlike Kahan's original step, TwoSum holds when the new term is the larger, as in a merge.
  __device__ void operator+=(const Compensated& other) {
    const RoundedSum<T> next = two_sum(sum, other.sum);
    sum = next.sum;
    lost += other.lost + next.error;
  }

  // After an infinity `lost` is NaN, and must not spoil the sum.
  __device__ explicit operator T() const { return is_finite(lost) ? sum + lost : sum; }
};

template <class T>
__global__ void kahan_kernel(Vector<T> x, Vector<T> y, Compensated<T>* block_sums) {
  Compensated<T> sum{};
  for (Index i : grid_stride(x.size)) sum += {multiply_once(x[i], y[i]), 0};
  sum = tree_sum(sum);
  if (threadIdx.x == 0) block_sums[blockIdx.x] = sum;
}

template <class T>
void kahan(Vector<T> x, Vector<T> y, T* result, Compensated<T>* block_sums, const Launch& launch) {
  launch(kahan_kernel<T>, x, y, block_sums);
  launch.one_block()(total_kernel<T, Compensated<T>>, block_sums, launch.shape.blocks, result);
}

}  // namespace dotbench::detail::classic
