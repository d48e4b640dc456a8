// Each block first adds into its own copy of the outputs, in shared memory, and then adds that copy
// to the results. Far fewer atomics then meet at one address, but the outputs must be few.
#pragma once

#include "dotbench/gpu/classic/scatter_terms.cuh"

namespace dotbench::detail::classic {

inline constexpr int kMostSharedOutputs = 4096;

template <class T, class I>
__global__ void scatter_shared_kernel(ScatterTerms<T, I> terms, T* results) {
  __shared__ T sums[kMostSharedOutputs];
  for (int j = threadIdx.x; j < terms.outputs; j += blockDim.x) sums[j] = 0;
  __syncthreads();
  for (Index i : grid_stride(terms.size)) atomicAdd(sums + terms.output(i), terms.value(i));
  __syncthreads();
  for (int j = threadIdx.x; j < terms.outputs; j += blockDim.x) atomicAdd(results + j, sums[j]);
}

template <class T, class I>
void scatter_shared(ScatterTerms<T, I> terms, T* results, const Launch& launch) {
  launch.clear(results, terms.outputs);
  launch(scatter_shared_kernel<T, I>, terms, results);
}

}  // namespace dotbench::detail::classic
