// The floor: loads what a source would give a reduction, and computes nothing from it.
#pragma once

#include "dotbench/core/sources.hpp"
#include "dotbench/gpu/scratch.cuh"

namespace dotbench::detail {

template <class T>
__device__ unsigned fold_bits(const T& value) {
  unsigned pieces[(sizeof(T) + 3) / 4] = {};
  memcpy(pieces, &value, sizeof value);
  unsigned folded = 0;
  for (unsigned piece : pieces) folded ^= piece;
  return folded;
}

// `sink` is null, which the compiler cannot know, so it must keep the loads.
template <class Source>
__global__ void __launch_bounds__(kBlockThreads, kMaxThreads / kBlockThreads)
    read_kernel(Source source, int depth, unsigned* sink) {
  unsigned seen = 0;
  const Seat seat{static_cast<int>(threadIdx.x), kBlockThreads, static_cast<int>(blockIdx.x),
                  static_cast<int>(gridDim.x), depth};
  source.template for_each<kMostInFlight>(
      seat, [&](const auto& term) { seen += fold_bits(term.x) | fold_bits(term.y); });
  if (seen == 1 && sink != nullptr) *sink = seen;
}

template <class Source>
void read(const Source& source, int blocks, cudaStream_t stream) {
  read_kernel<<<blocks, kBlockThreads, 0, stream>>>(
      source, depth_for(source.demand().items, {blocks}), nullptr);
  DOTBENCH_CUDA(cudaGetLastError());
}

}  // namespace dotbench::detail
