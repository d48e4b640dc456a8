// One short-lived block for each tile, and an atomic. The GPU starts blocks in order, so the loads
// sweep through memory together, which suits long vectors. The blocks arrive in no fixed order, and
// the more there are, the longer the chain of roundings at the result.
#pragma once

#include "dotbench/gpu/classic/launch.cuh"
#include "dotbench/gpu/classic/shuffle.cuh"

namespace dotbench::detail::classic {

// 16 bytes of each operand. Four times as much blurs the sweep, and costs 1.5% on some H100s.
template <class T>
inline constexpr int kTermsPerThread = 16 / sizeof(T);
template <class T>
inline constexpr int kTileSize = kBlockThreads* kTermsPerThread<T>;

template <class T>
__global__ void tiles_kernel(const T* x, const T* y, Index size, T* result) {
  const Index first = Index{blockIdx.x} * kTileSize<T> + threadIdx.x;
  T sum = 0;
  if (first - threadIdx.x + kTileSize<T> <= size) {
#pragma unroll
    for (int j = 0; j < kTileSize<T>; j += kBlockThreads) sum += x[first + j] * y[first + j];
  } else {
    for (Index i = first; i < size; i += kBlockThreads) sum += x[i] * y[i];
  }
  sum = block_sum(sum);
  if (threadIdx.x == 0) atomicAdd(result, sum);
}

template <class T>
void tiles(const T* x, const T* y, Index size, T* result, cudaStream_t stream) {
  const Launch launch{{static_cast<int>(larger<Index>(divide_up(size, kTileSize<T>), 1))}, stream};
  launch.clear(result);
  launch(tiles_kernel<T>, x, y, size, result);
}

}  // namespace dotbench::detail::classic
