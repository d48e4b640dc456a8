// The floor: loads what a source would give a reduction, and computes nothing from it.
#pragma once

#include "dotbench/core/rows.hpp"
#include "dotbench/gpu/early_start.cuh"

namespace dotbench::detail {

template <class T>
__device__ unsigned fold_bits(const T& value) {
  unsigned pieces[(sizeof(T) + 3) / 4] = {};
  memcpy(pieces, &value, sizeof value);
  unsigned folded = 0;
  for (unsigned piece : pieces) folded ^= piece;
  return folded;
}

template <class T>
__device__ unsigned fold_term(const Term<T>& term) {
  return fold_bits(term.x) | fold_bits(term.y);
}

// `sink` is null, which the compiler cannot know, so it must keep the loads.
template <class Source>
__device__ void read_share(const Source& source, const ThreadSlice& slice, unsigned* sink) {
  unsigned seen = 0;
  wait_for_earlier_kernels();
  source.template for_each<kMostInFlight>(slice,
                                          [&](const auto& term) { seen += fold_term(term); });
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

template <class Source, class Loads>
__global__ void __launch_bounds__(kMaxThreads, 1)
    read_columns_kernel(ColumnSources<Source, Loads> rows, unsigned* sink) {
  const ColumnPlace place = rows.place_of(blockIdx.x, threadIdx.x);
  unsigned seen = 0;
  wait_for_earlier_kernels();
  rows.loads.template for_each<kMostInFlight>(
      rows.bundle(place.tile, place.lane), place.slice,
      [&](int /*k*/, const auto& term) { seen += fold_term(term); });
  if (seen == 1 && sink != nullptr) *sink = seen;
}

// The first `x_blocks` blocks read x, and the others y.
template <class Source>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    read_both_kernel(Source x, Source y, int x_blocks, unsigned* sink) {
  const int block = blockIdx.x, y_blocks = gridDim.x - x_blocks;
  const bool in_x = block < x_blocks;
  const ThreadSlice slice{static_cast<int>(threadIdx.x), kBlockThreads,
                          in_x ? block : block - x_blocks, in_x ? x_blocks : y_blocks,
                          kMostInFlight};
  read_share(in_x ? x : y, slice, sink);
}

// So many that each thread takes `depth` items once, as far as a slice can count in an int.
template <class Source>
int blocks_for_one_trip(const Source& source, int depth) {
  const Index blocks = divide_up(source.demand().items, kBlockThreads * depth);
  return static_cast<int>(larger<Index>(smaller<Index>(blocks, 1 << 18), 1));
}

template <class Source>
void read_both(const Source& x, const Source& y, gpu::Scratch& scratch, cudaStream_t stream) {
  const int x_blocks = blocks_for_one_trip(x, kMostInFlight);
  launch_early(read_both_kernel<Source>, {x_blocks + blocks_for_one_trip(y, kMostInFlight)},
               scratch, stream, x, y, x_blocks, nullptr);
}

template <class Source>
void read(const Source& source, int blocks, gpu::Scratch& scratch, cudaStream_t stream) {
  launch_early(read_kernel<Source>, {blocks}, scratch, stream, source,
               depth_for(source.demand().items, {blocks}), nullptr);
}

template <class Source>
void read_rows(const RowSources<Source>& rows, gpu::Scratch& scratch, cudaStream_t stream) {
  launch_early(read_rows_kernel<Source>, {rows.blocks()}, scratch, stream, rows, nullptr);
}

template <class Source, class Loads>
void read_rows(const ColumnSources<Source, Loads>& rows, gpu::Scratch& scratch,
               cudaStream_t stream) {
  launch_early(read_columns_kernel<Source, Loads>, rows.shape(), scratch, stream, rows, nullptr);
}

}  // namespace dotbench::detail
