// A double atomic built from compare-and-swap, as was needed before Pascal. A thread must wait for
// each answer, and one success makes every other attempt on that output fail. So the cost grows
// with the square of the threads that meet there.
#pragma once

#include "dotbench/gpu/classic/scatter_terms.cuh"

namespace dotbench::detail::classic {

template <class I>
__global__ void scatter_cas_kernel(ScatterTerms<double, I> terms, double* results) {
  using Bits = unsigned long long;
  for (Index i : grid_stride(terms.size)) {
    const double value = terms.value(i);
    Bits* const bits = reinterpret_cast<Bits*>(results + terms.output(i));
    Bits expected = *bits;
    // An attempt fails only because another term has arrived, which bounds the retries.
    for (Index retries = terms.size; retries >= 0; --retries) {
      const Bits found =
          atomicCAS(bits, expected, bit_cast<Bits>(bit_cast<double>(expected) + value));
      if (found == expected) break;  // As bits: NaN never equals itself as a double.
      expected = found;
    }
  }
}

template <class I>
void scatter_cas(ScatterTerms<double, I> terms, double* results, const Launch& launch) {
  launch.clear(results, terms.outputs);
  launch(scatter_cas_kernel<I>, terms, results);
}

}  // namespace dotbench::detail::classic
