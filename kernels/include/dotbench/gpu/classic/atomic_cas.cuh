// Each thread adds its own sum with a double atomic built from compare-and-swap, as was needed
// before Pascal. One success makes every other attempt in flight fail, so the cost grows with the
// square of the number of threads.
#pragma once

#include "dotbench/gpu/classic/launch.cuh"

namespace dotbench::detail::classic {

__device__ inline void add_by_compare_and_swap(double* address, double value) {
  auto* const bits = reinterpret_cast<unsigned long long*>(address);
  unsigned long long expected = *bits;
  // An attempt fails only because another thread has finished, which bounds the retries.
  for (Index retries = Index{gridDim.x} * blockDim.x; retries >= 0; --retries) {
    const double sum = bit_cast<double>(expected) + value;
    const unsigned long long found = atomicCAS(bits, expected, bit_cast<unsigned long long>(sum));
    if (found == expected) return;  // As bits: NaN never equals itself as a double.
    expected = found;
  }
}

template <class T>
__global__ void atomic_cas_kernel(Vector<T> x, Vector<T> y, double* total) {
  T sum = 0;
  for (Index i : grid_stride(x.size)) sum += x[i] * y[i];
  add_by_compare_and_swap(total, sum);
}

template <class T>
__global__ void convert_kernel(const double* total, T* result) {
  *result = static_cast<T>(*total);
}

template <class T>
void atomic_cas(Vector<T> x, Vector<T> y, T* result, double* total, const Launch& launch) {
  launch.clear(total);
  launch(atomic_cas_kernel<T>, x, y, total);
  Launch{{1, 1}, launch.stream}(convert_kernel<T>, total, result);
}

}  // namespace dotbench::detail::classic
