// Every product goes straight into the result with an atomic. That mends the race in `*result +=`,
// but all n additions queue at one address, in an order that differs between runs. A global float
// atomic also flushes subnormals to zero.
#pragma once

#include "dotbench/gpu/classic/launch.cuh"

namespace dotbench::detail::classic {

template <class T>
__global__ void atomic_kernel(Vector<T> x, Vector<T> y, T* result) {
  for (Index i : grid_stride(x.size)) atomicAdd(result, x[i] * y[i]);
}

template <class T>
void atomic(Vector<T> x, Vector<T> y, T* result, const Launch& launch) {
  launch.clear(result);
  launch(atomic_kernel<T>, x, y, result);
}

}  // namespace dotbench::detail::classic
