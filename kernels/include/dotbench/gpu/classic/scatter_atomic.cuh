// Each term goes straight into its output with an atomic. That mends the lost updates of a plain
// `+=`, and is hard to beat while the indices spread evenly. But the terms of one output queue at
// its address, in an order that differs between runs.
#pragma once

#include "dotbench/gpu/classic/scatter_terms.cuh"

namespace dotbench::detail::classic {

template <class T, class I>
__global__ void scatter_atomic_kernel(ScatterTerms<T, I> terms, T* results) {
  for (Index i : grid_stride(terms.size)) atomicAdd(results + terms.output(i), terms.value(i));
}

// Each index stands for a dense row. Neighbouring threads take neighbouring columns.
template <class T, class I>
__global__ void scatter_rows_kernel(ScatterTerms<T, I> terms, Index width, T* results) {
  for (Index i : grid_stride(terms.size * width))
    atomicAdd(results + terms.output(i / width) * width + i % width, terms.value(i));
}

template <class T, class I>
void scatter_atomic(ScatterTerms<T, I> terms, Index width, T* results, const Launch& launch) {
  launch.clear(results, terms.outputs * width);
  if (width == 1) return launch(scatter_atomic_kernel<T, I>, terms, results);
  launch(scatter_rows_kernel<T, I>, terms, width, results);
}

}  // namespace dotbench::detail::classic
