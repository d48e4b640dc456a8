// The CPU loop, moved to the GPU as it is. One thread waits for each load in turn while the rest of
// the chip idles, and a single running sum loses more digits than any other order.
#pragma once

#include "dotbench/gpu/classic/launch.cuh"

namespace dotbench::detail::classic {

template <class T>
__global__ void one_thread_kernel(Vector<T> x, Vector<T> y, T* result) {
  T sum = 0;
  for (Index i = 0; i < x.size; ++i) sum += x[i] * y[i];
  *result = sum;
}

template <class T>
void one_thread(Vector<T> x, Vector<T> y, T* result, cudaStream_t stream) {
  Launch{{1, 1}, stream}(one_thread_kernel<T>, x, y, result);
}

}  // namespace dotbench::detail::classic
