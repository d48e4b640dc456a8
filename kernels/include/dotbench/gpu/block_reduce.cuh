// Merges the accumulators of a warp, or of a block, in a fixed order.
#pragma once

#include "dotbench/core/launch_plan.hpp"

namespace dotbench::detail {

// A value as the 32-bit words in which it travels between threads.
template <class Value>
struct Pieces {
  unsigned of[sizeof(Value) / sizeof(unsigned)];
};

template <class Accumulator>
__device__ Accumulator shuffled_down(const Accumulator& mine, int distance) {
  auto pieces = bit_cast<Pieces<Accumulator>>(mine);
#pragma unroll
  for (unsigned& piece : pieces.of) piece = __shfl_down_sync(0xffffffff, piece, distance);
  return bit_cast<Accumulator>(pieces);
}

// Lane k * width gets the total of its `width` lanes. `width` is a power of two.
// The whole warp must call.
template <class Accumulator>
__device__ Accumulator warp_reduce(Accumulator mine, int width = kWarpSize) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    if (distance < width) mine.merge(shuffled_down(mine, distance));
  }
  return mine;
}

template <int kCount, class Accumulator>
__device__ Accumulator merge_pairwise(const Accumulator* totals) {
  if constexpr (kCount == 1) {
    return *totals;
  } else {
    Accumulator left = merge_pairwise<kCount / 2>(totals);
    left.merge(merge_pairwise<kCount / 2>(totals + kCount / 2));
    return left;
  }
}

// The same number, which the compiler cannot know. What follows from it is then worked out on the
// spot, and not kept in registers through a loop.
__device__ inline int afresh(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

// For shared memory, which cannot run the constructor that a caller's accumulator may have.
template <class T, int kCount>
struct Unconstructed {
  alignas(T) unsigned char bytes[kCount * sizeof(T)];

  __device__ T* data() { return reinterpret_cast<T*>(bytes); }
};

// In place of a block size that the compiler knows: any number of whole warps.
inline constexpr int kAnyThreads = kMaxThreads;

template <int kThreads>
__device__ int block_threads() {
  return kThreads == kAnyThreads ? blockDim.x : kThreads;
}

// The first warp gets the total. The whole block must call, with a barrier between two calls.
template <int kThreads, class Accumulator>
__device__ Accumulator block_reduce(Accumulator mine) {
  __shared__ __align__(16) Unconstructed<Accumulator, kThreads / kWarpSize> storage;
  Accumulator* const of_warp = storage.data();
  mine = warp_reduce(mine);
  if (threadIdx.x % kWarpSize == 0) of_warp[threadIdx.x / kWarpSize] = mine;
  __syncthreads();
  if (threadIdx.x >= kWarpSize) return mine;
  if constexpr (kThreads == kAnyThreads) {
    mine = warp_reduce(threadIdx.x < blockDim.x / kWarpSize ? of_warp[threadIdx.x] : Accumulator{});
    __syncwarp();
    if (threadIdx.x == 0) of_warp[0] = mine;
    __syncwarp();
    return of_warp[0];
  } else {
    return merge_pairwise<kThreads / kWarpSize>(of_warp);
  }
}

}  // namespace dotbench::detail
