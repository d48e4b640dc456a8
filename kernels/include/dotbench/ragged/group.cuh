// A counting sort of a scatter's terms by output. Neither the outputs nor the terms of one output
// come in any fixed order, which spares a scan of the counts, and which an exact sum cannot see.
#pragma once

#include "dotbench/ragged/chain.cuh"

namespace dotbench::detail::ragged {

struct Groups {
  int* begins;  // Of each output's terms in `order`.
  int* ends;    // Their count at first, which must start from zero.
  int* places;  // Of each term among its output's, or -1.
  int* order;

  Groups(Chain& chain, Index terms, Index outputs)
      : begins(chain.take<int>(outputs)),
        ends(chain.take<int>(outputs)),
        places(chain.take<int>(terms)),
        order(chain.take<int>(terms)) {}

  template <class T>
  SegmentSums<T> of(const Scatter<T>& scatter) const {
    return grouped(scatter, {order, scatter.terms.count},
                   {{begins, scatter.outputs}, {ends, scatter.outputs}});
  }
};

// Which outputs are sorted.
struct AllOutputs {
  __device__ bool any(const Progress& /*progress*/) const { return true; }
  __device__ bool has(Index /*output*/) const { return true; }
};

template <class Real>
struct DeclinedOutputs {
  const Real* results;
  Index width;

  __device__ bool any(const Progress& progress) const { return progress.declined != 0; }
  __device__ bool has(Index output) const {
    bool found = false;
    for (Index c = 0; c < width; ++c) found |= is_declined(results[output * width + c]);
    return found;
  }
};

template <class Wanted>
__global__ void count_kernel(Wanted wanted, Indices index, Index outputs, Groups groups,
                             Status status) {
  wait_for_earlier_kernels();
  if (!wanted.any(*status.progress)) return;
  for (Index k = grid_rank(); k < index.size; k += grid_size()) {
    const Index output = index[k];
    const bool inside = is_below(output, outputs);
    if (!inside) status.fail({RaggedFault::kIndex, k});
    groups.places[k] = inside && wanted.has(output) ? atomicAdd(&groups.ends[output], 1) : -1;
  }
}

// Each block takes room for its outputs' terms with one atomic.
template <class Wanted>
__global__ void __launch_bounds__(kBlockThreads)
    allot_kernel(Wanted wanted, Index outputs, Groups groups, Status status) {
  __shared__ unsigned block_count, block_begin;
  wait_for_earlier_kernels();
  if (!wanted.any(*status.progress)) return;
  for (Index first = Index{blockIdx.x} * kBlockThreads; first < outputs; first += grid_size()) {
    if (threadIdx.x == 0) block_count = 0;
    __syncthreads();
    const Index output = first + threadIdx.x;
    const bool mine = output < outputs && wanted.has(output);
    const int count = mine ? groups.ends[output] : 0;
    const unsigned offset = count > 0 ? atomicAdd(&block_count, count) : 0;
    __syncthreads();
    if (threadIdx.x == 0 && block_count > 0) {
      block_begin = atomicAdd(&status.progress->grouped_terms, block_count);
    }
    __syncthreads();
    if (!mine) continue;
    const int begin = count > 0 ? static_cast<int>(block_begin + offset) : 0;
    groups.begins[output] = begin;
    groups.ends[output] = begin + count;
  }
}

template <class Wanted>
__global__ void place_kernel(Wanted wanted, Indices index, Groups groups, Status status) {
  wait_for_earlier_kernels();
  if (!wanted.any(*status.progress)) return;
  for (Index k = grid_rank(); k < index.size; k += grid_size()) {
    const int place = groups.places[k];
    if (place >= 0) groups.order[groups.begins[index[k]] + place] = static_cast<int>(k);
  }
}

inline constexpr int kGroupBlocksEach = 4;

template <class Wanted>
void group(Chain& chain, const Wanted& wanted, const Indices& index, Index outputs,
           const Groups& groups) {
  const Shape over_terms = chain.shape_for(index.size, kGroupBlocksEach);
  chain.launch(count_kernel<Wanted>, over_terms, wanted, index, outputs, groups, chain.status());
  chain.launch(allot_kernel<Wanted>, chain.shape_for(outputs, kGroupBlocksEach), wanted, outputs,
               groups, chain.status());
  chain.launch(place_kernel<Wanted>, over_terms, wanted, index, groups, chain.status());
}

}  // namespace dotbench::detail::ragged
