// The floor: loads what a source would give a reduction, and computes nothing from it.
#pragma once

#include "dotbench/core/rows.hpp"
#include "dotbench/gpu/launch.cuh"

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
__device__ void read_share(const Source& source, const ThreadSlice& slice, unsigned* sink) {
  unsigned seen = 0;
  source.template for_each<kMostInFlight>(
      slice, [&](const auto& term) { seen += fold_bits(term.x) | fold_bits(term.y); });
  if (seen == 1 && sink != nullptr) *sink = seen;
}

template <class Source>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    read_kernel(Source source, int depth, unsigned* sink) {
  const ThreadSlice slice{static_cast<int>(threadIdx.x), kBlockThreads,
                          static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x), depth};
  read_share(source, slice, sink);
}

template <class Source>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    read_rows_kernel(RowSources<Source> rows, unsigned* sink) {
  const RowPlace place = rows.place_of(blockIdx.x, threadIdx.x);
  if (place.row() < rows.count) read_share(rows[place.row()], place.slice, sink);
}

template <class Source>
void read(const Source& source, int blocks, cudaStream_t stream) {
  launch(read_kernel<Source>, {blocks}, false, stream, source,
         depth_for(source.demand().items, {blocks}), nullptr);
}

template <class Source>
void read_rows(const RowSources<Source>& rows, cudaStream_t stream) {
  launch(read_rows_kernel<Source>, {rows.blocks()}, false, stream, rows, nullptr);
}

}  // namespace dotbench::detail
