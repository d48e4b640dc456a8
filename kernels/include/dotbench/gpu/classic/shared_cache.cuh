// Threads add their sums atomically into one shared variable, and each block adds that to the
// result. The queue moves from global to shared memory, but it is still a queue, in no fixed order.
#pragma once

#include "dotbench/gpu/classic/launch.cuh"

namespace dotbench::detail::classic {

template <class T>
__global__ void shared_cache_kernel(Vector<T> x, Vector<T> y, T* result) {
  __shared__ T block_sum;
  if (threadIdx.x == 0) block_sum = 0;
  __syncthreads();

  T sum = 0;
  for (Index i : grid_stride(x.size)) sum += x[i] * y[i];
  atomicAdd(&block_sum, sum);
  __syncthreads();

  if (threadIdx.x == 0) atomicAdd(result, block_sum);
}

template <class T>
void shared_cache(Vector<T> x, Vector<T> y, T* result, const Launch& launch) {
  launch.clear(result);
  launch(shared_cache_kernel<T>, x, y, result);
}

}  // namespace dotbench::detail::classic
