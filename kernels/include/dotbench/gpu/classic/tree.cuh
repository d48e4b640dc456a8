// Each block halves its sums in shared memory until one is left, and adds that to the result with
// an atomic. Every level costs a barrier, and the blocks still arrive in no fixed order.
#pragma once

#include "dotbench/gpu/classic/launch.cuh"

namespace dotbench::detail::classic {

// The whole block calls, and thread 0 gets the total. Any block size will do.
template <class Sum>
__device__ Sum tree_sum(Sum mine) {
  __shared__ Sum sums[kMaxThreads];
  sums[threadIdx.x] = mine;
  for (unsigned count = blockDim.x; count > 1;) {
    // Rounding up leaves the middle one of an odd count for the next level.
    const unsigned half = (count + 1) / 2;
    __syncthreads();
    if (threadIdx.x + half < count) sums[threadIdx.x] += sums[threadIdx.x + half];
    count = half;
  }
  return sums[threadIdx.x];
}

template <class T>
__global__ void tree_kernel(Vector<T> x, Vector<T> y, T* result) {
  T sum = 0;
  for (Index i : grid_stride(x.size)) sum += x[i] * y[i];
  sum = tree_sum(sum);
  if (threadIdx.x == 0) atomicAdd(result, sum);
}

template <class T>
void tree(Vector<T> x, Vector<T> y, T* result, const Launch& launch) {
  launch.clear(result);
  launch(tree_kernel<T>, x, y, result);
}

}  // namespace dotbench::detail::classic
