// What the CPU kernels ask of the machine: its maker, and its widest vector instructions.
#pragma once

#include <type_traits>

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
__attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,fma,f16c"), flatten)) auto with_avx512(
    const Loop& loop) {
  return loop();
}
template <class Loop>
__attribute__((target("avx2,fma,f16c"), flatten)) auto with_avx2(const Loop& loop) {
  return loop();
}

// All such have F16C too.
inline bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

// Compiled for size. A processor that needs it spends its time emulating the fma.
template <class Loop>
__attribute__((cold, noinline, flatten)) auto with_no_vectors(const Loop& loop) {
  return loop();
}

// For the loops that gain little from AVX-512. Their copies for it would take minutes to compile.
template <class Loop>
auto with_vectors(const Loop& loop) {
  if (has_avx2()) return with_avx2(loop);
  return with_no_vectors(loop);
}

template <class Loop>
auto with_widest_vectors(const Loop& loop) {
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    return with_avx512(loop);
  }
  if (has_avx2()) return with_avx2(loop);
  return loop();
}
#else
template <class Loop>
auto with_vectors(const Loop& loop) {
  return loop();
}
template <class Loop>
auto with_widest_vectors(const Loop& loop) {
  return loop();
}
#endif

// Halves are widened eight at a time, and a wider load of those would have to wait for them.
template <class T, class Loop>
auto with_vectors_for(const Loop& loop) {
  if constexpr (std::is_same_v<T, Half>) {
    return with_vectors(loop);
  } else {
    return with_widest_vectors(loop);
  }
}

#if defined(__x86_64__) && defined(__GNUC__)
// Compilers do not find this instruction by themselves, and <immintrin.h> is slow to parse.
__attribute__((target("avx2,f16c"))) inline void widen_eights(const Half* from, Index size,
                                                              float* to) {
  using Floats = float __attribute__((vector_size(32)));
  using Halves = std::uint16_t __attribute__((vector_size(16)));
  for (Index i = 0; i < size; i += 8) {
    Halves halves;
    Floats floats;
    memcpy(&halves, from + i, sizeof halves);
    asm("vcvtph2ps {%1, %0|%0, %1}" : "=x"(floats) : "xm"(halves));
    memcpy(to + i, &floats, sizeof floats);
  }
}
#endif

inline void widen_all(const Half* from, Index size, float* to) {
  Index done = 0;
#if defined(__x86_64__) && defined(__GNUC__)
  if (has_avx2()) widen_eights(from, done = size / 8 * 8, to);
#endif
  for (Index i = done; i < size; ++i) to[i] = widen(from[i]);
}

inline void widen_all(const BFloat16* from, Index size, float* to) {
  with_vectors([=] {
    for (Index i = 0; i < size; ++i) to[i] = widen(from[i]);
  });
}

}  // namespace dotbench::detail::host
