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
// instruction set. Clang flattens only one level, so no lambda may come between.
template <class Loop, class... Tags>
__attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,fma,f16c"), flatten)) auto with_avx512(
    const Loop& loop, Tags... tags) {
  return loop(tags...);
}
template <class Loop, class... Tags>
__attribute__((target("avx2,fma,f16c"), flatten)) auto with_avx2(const Loop& loop, Tags... tags) {
  return loop(tags...);
}

// All such have F16C too.
inline bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }
inline bool has_avx512() {
  return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq");
}

// Compiled for size. A processor that needs it spends its time emulating the fma.
template <class Loop, class... Tags>
__attribute__((cold, noinline, flatten)) auto with_no_vectors(const Loop& loop, Tags... tags) {
  return loop(tags...);
}

// For the loops that gain little from AVX-512. Their copies for it would take minutes to compile.
template <class Loop>
auto with_vectors(const Loop& loop) {
  if (has_avx2()) return with_avx2(loop);
  return with_no_vectors(loop);
}

template <class Loop, class... Tags>
auto with_widest_vectors(const Loop& loop, Tags... tags) {
  if (has_avx512()) return with_avx512(loop, tags...);
  if (has_avx2()) return with_avx2(loop, tags...);
  return loop(tags...);
}
#else
template <class Loop>
auto with_vectors(const Loop& loop) {
  return loop();
}
template <class Loop, class... Tags>
auto with_widest_vectors(const Loop& loop, Tags... tags) {
  return loop(tags...);
}
#endif

// How many halves one instruction widens.
template <int kCount>
struct AtOnce {};

inline void widen_halves(AtOnce<1> /*each*/, const Half* from, Index size, float* to) {
  for (Index i = 0; i < size; ++i) to[i] = widen(from[i]);
}

#if defined(__x86_64__) && defined(__GNUC__)
// Compilers do not find this instruction by themselves, and <immintrin.h> is slow to parse. `size`
// is a whole number of vectors.
__attribute__((target("avx2,f16c"))) inline void widen_halves(AtOnce<8> /*each*/, const Half* from,
                                                              Index size, float* to) {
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

__attribute__((target("avx512f"))) inline void widen_halves(AtOnce<16> /*each*/, const Half* from,
                                                            Index size, float* to) {
  using Floats = float __attribute__((vector_size(64)));
  using Halves = std::uint16_t __attribute__((vector_size(32)));
  for (Index i = 0; i < size; i += 16) {
    Halves halves;
    Floats floats;
    memcpy(&halves, from + i, sizeof halves);
    asm("vcvtph2ps {%1, %0|%0, %1}" : "=v"(floats) : "vm"(halves));
    memcpy(to + i, &floats, sizeof floats);
  }
}
#endif

// Calls `loop(AtOnce)`. Halves are widened a whole vector at a time, or its load would wait for
// them.
template <class T, class Loop>
void with_vectors_for(const Loop& loop) {
#if defined(__x86_64__) && defined(__GNUC__)
  if constexpr (std::is_same_v<T, Half>) {
    if (has_avx512()) return with_avx512(loop, AtOnce<16>{});
    if (has_avx2()) return with_avx2(loop, AtOnce<8>{});
    return with_no_vectors(loop, AtOnce<1>{});
  } else
#endif
  {
    with_widest_vectors(loop, AtOnce<1>{});
  }
}

inline void widen_all(const Half* from, Index size, float* to) {
  Index done = 0;
#if defined(__x86_64__) && defined(__GNUC__)
  if (has_avx2()) widen_halves(AtOnce<8>{}, from, done = size / 8 * 8, to);
#endif
  widen_halves(AtOnce<1>{}, from + done, size - done, to + done);
}

inline void widen_all(const BFloat16* from, Index size, float* to) {
  with_vectors([=] {
    for (Index i = 0; i < size; ++i) to[i] = widen(from[i]);
  });
}

}  // namespace dotbench::detail::host
