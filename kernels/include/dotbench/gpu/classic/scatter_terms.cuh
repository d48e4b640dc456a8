// What the classic scatters add: x[i], or x[i] * y[i], to results[index[i] - base].
#pragma once

#include "dotbench/gpu/classic/launch.cuh"

namespace dotbench::detail::classic {

template <class T, class I>
struct ScatterTerms {
  const T* x;
  const T* y;  // Or null.
  const I* index;
  int base;
  Index size;
  Index outputs;

  __device__ T value(Index i) const { return y == nullptr ? x[i] : x[i] * y[i]; }
  __device__ Index output(Index i) const { return index[i] - base; }
};

}  // namespace dotbench::detail::classic
