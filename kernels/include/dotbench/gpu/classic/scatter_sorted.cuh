// The usual cure for results that differ between runs: a stable sort by index, and then a warp adds
// each output's run in a fixed order. There are no atomics, but the sort moves every term several
// times, and one warp has a hot output to itself.
#pragma once

#include <cub/device/device_radix_sort.cuh>

#include "dotbench/gpu/classic/scatter_terms.cuh"

namespace dotbench::detail::classic {

struct Run {
  int begin;
  int end;
};

template <class T>
struct SortScratch {
  unsigned* keys;  // One for each term, as are the values.
  T* values;
  Run* runs;  // One for each output.
  void* for_cub;
  std::size_t cub_bytes;
};

// Without `for_cub`, it only sets `cub_bytes`. Only the bits that an index can have are sorted.
template <class T>
void sort_by_index(ScatterTerms<T, int> terms, SortScratch<T>& scratch, cudaStream_t stream) {
  int bits = 1;
  while ((terms.outputs - 1 + terms.base) >> bits > 0) ++bits;
  DOTBENCH_CUDA(cub::DeviceRadixSort::SortPairs(
      scratch.for_cub, scratch.cub_bytes, reinterpret_cast<const unsigned*>(terms.index),
      scratch.keys, terms.x, scratch.values, static_cast<int>(terms.size), 0, bits, stream));
}

template <class T>
__global__ void find_runs_kernel(ScatterTerms<T, int> terms, SortScratch<T> sorted) {
  for (Index i : grid_stride(terms.size)) {
    const unsigned key = sorted.keys[i];
    Run& run = sorted.runs[key - terms.base];
    if (i == 0 || sorted.keys[i - 1] != key) run.begin = static_cast<int>(i);
    if (i + 1 == terms.size || sorted.keys[i + 1] != key) run.end = static_cast<int>(i + 1);
  }
}

template <class T>
__global__ void add_runs_kernel(SortScratch<T> sorted, Index outputs, T* results) {
  for (Index thread : grid_stride(outputs * kWarpSize)) {
    const Run run = sorted.runs[thread / kWarpSize];
    const int lane = thread % kWarpSize;
    T sum = 0;
    for (Index i = Index{run.begin} + lane; i < run.end; i += kWarpSize) sum += sorted.values[i];
    for (int step = kWarpSize / 2; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
    if (lane == 0) results[thread / kWarpSize] = sum;
  }
}

// It takes no y, and blocks of whole warps.
template <class T>
void scatter_sorted(ScatterTerms<T, int> terms, T* results, SortScratch<T> scratch,
                    const Launch& launch) {
  sort_by_index(terms, scratch, launch.stream);
  launch.clear(scratch.runs, terms.outputs);
  launch(find_runs_kernel<T>, terms, scratch);
  launch(add_runs_kernel<T>, scratch, terms.outputs, results);
}

}  // namespace dotbench::detail::classic
