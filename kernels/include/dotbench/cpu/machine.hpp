// What the CPU kernels ask of the machine: its maker, and its widest vector instructions.
#pragma once

#include "dotbench/core/numbers.hpp"

namespace dotbench::detail::host {

inline bool is_intel() {
#if defined(__x86_64__) && defined(__GNUC__)
  return __builtin_cpu_is("intel");
#else
  return false;
#endif
}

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

#if defined(__x86_64__) && defined(__GNUC__)
// Converts whole groups of eight, and returns how many halves that was. Compilers do not find this
// instruction by themselves, and <immintrin.h> is slow to parse.
__attribute__((target("avx2,f16c"))) inline Index widen_groups(const Half* from, Index size,
                                                               float* to) {
  using Floats = float __attribute__((vector_size(32)));
  using Halves = std::uint16_t __attribute__((vector_size(16)));
  Index i = 0;
  for (; i + 8 <= size; i += 8) {
    Halves halves;
    Floats floats;
    memcpy(&halves, from + i, sizeof halves);
    asm("vcvtph2ps %1, %0" : "=x"(floats) : "x"(halves));
    memcpy(to + i, &floats, sizeof floats);
  }
  return i;
}
#endif

inline void widen_all(const Half* from, Index size, float* to) {
  Index i = 0;
#if defined(__x86_64__) && defined(__GNUC__)
  if (__builtin_cpu_supports("avx2")) i = widen_groups(from, size, to);  // All such have F16C.
#endif
  for (; i < size; ++i) to[i] = widen(from[i]);
}

}  // namespace dotbench::detail::host
