// Warps add their sums in registers with shuffles, so a block needs one barrier, not one per level.
// It needs whole warps, and the blocks still arrive in no fixed order.
#pragma once

#include "dotbench/gpu/classic/launch.cuh"

namespace dotbench::detail::classic {

// Lane 0 gets the total. The mask makes the lanes wait for each other: they are not in lockstep.
template <class T>
__device__ T warp_sum(T mine) {
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    mine += __shfl_down_sync(0xffffffff, mine, distance);
  }
  return mine;
}

// Thread 0 gets the total.
template <class T>
__device__ T block_sum(T mine) {
  __shared__ T warp_sums[kMaxThreads / kWarpSize];
  mine = warp_sum(mine);
  if (threadIdx.x % kWarpSize == 0) warp_sums[threadIdx.x / kWarpSize] = mine;
  __syncthreads();
  if (threadIdx.x >= kWarpSize) return mine;
  return warp_sum(threadIdx.x < blockDim.x / kWarpSize ? warp_sums[threadIdx.x] : T{0});
}

template <class T>
__global__ void shuffle_kernel(Vector<T> x, Vector<T> y, T* result) {
  T sum = 0;
  for (Index i : grid_stride(x.size)) sum += x[i] * y[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) atomicAdd(result, sum);
}

template <class T>
void shuffle(Vector<T> x, Vector<T> y, T* result, const Launch& launch) {
  launch.clear(result);
  launch(shuffle_kernel<T>, x, y, result);
}

}  // namespace dotbench::detail::classic
