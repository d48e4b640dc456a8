// What the CPU kernels ask of the machine: its widest vector instructions, and threads.
#pragma once

#include "dotbench/core/portability.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace dotbench::detail::host {

#if defined(__x86_64__) && defined(__GNUC__)
// `flatten` inlines the loop and all that it calls, so each of these is a copy of it in one
// instruction set.
template <class Loop>
__attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,fma"), flatten)) auto with_avx512(
    const Loop& loop) {
  return loop();
}
template <class Loop>
__attribute__((target("avx2,fma"), flatten)) auto with_avx2(const Loop& loop) {
  return loop();
}

template <class Loop>
auto with_widest_vectors(const Loop& loop) {
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    return with_avx512(loop);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2(loop);
  return loop();
}
#else
template <class Loop>
auto with_widest_vectors(const Loop& loop) {
  return loop();
}
#endif

// How many of the `allowed` threads (0 for OpenMP's default) repay their start on `bytes` of input.
inline int useful_threads([[maybe_unused]] int allowed, [[maybe_unused]] double bytes) {
#ifdef _OPENMP
  constexpr double kBytesPerThread = 128 << 10;
  if (bytes >= 2 * kBytesPerThread) {
    const int most = allowed > 0 ? allowed : omp_get_max_threads();
    return static_cast<int>(smaller<double>(most, bytes / kBytesPerThread));
  }
#endif
  return 1;
}

// Calls `work(i)` for each i below `count`. It must not throw.
template <class Work>
void parallel_for(Index count, [[maybe_unused]] int threads, const Work& work) {
#ifdef _OPENMP
  if (threads > 1) {
#pragma omp parallel for num_threads(threads) schedule(static)
    for (Index i = 0; i < count; ++i) work(i);
    return;
  }
#endif
  for (Index i = 0; i < count; ++i) work(i);
}

}  // namespace dotbench::detail::host
