// The memory accesses of a source, on the device and on the host.
#pragma once

#include <cstdint>
#include <type_traits>

#include "dotbench/core/portability.hpp"

namespace dotbench::detail {

#ifdef __CUDA_ARCH__
// Not __ldg, whose data must not change while the kernel lives: it may start beside their producer.
__device__ inline void load_bits(unsigned short& to, const void* from) {
  asm volatile("ld.global.b16 %0, [%1];" : "=h"(to) : "l"(from));
}
__device__ inline void load_bits(unsigned& to, const void* from) {
  asm volatile("ld.global.b32 %0, [%1];" : "=r"(to) : "l"(from));
}
__device__ inline void load_bits(uint2& to, const void* from) {
  asm volatile("ld.global.v2.b32 {%0, %1}, [%2];" : "=r"(to.x), "=r"(to.y) : "l"(from));
}
__device__ inline void load_bits(uint4& to, const void* from) {
  asm volatile("ld.global.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w)
               : "l"(from));
}
#endif

// One instruction.
template <class T>
DOTBENCH_HOST_DEVICE inline T load(const T* address) {
#ifdef __CUDA_ARCH__
  using Small = std::conditional_t<sizeof(T) == 2, unsigned short, unsigned>;
  using Large = std::conditional_t<sizeof(T) == 8, uint2, uint4>;
  std::conditional_t<(sizeof(T) < 8), Small, Large> bits;
  load_bits(bits, address);
  return bit_cast<T>(bits);
#else
  T value;
  memcpy(&value, address, sizeof value);
  return value;
#endif
}

// For data that the multiprocessor will not ask for again, and that would crowd its cache.
template <class T>
DOTBENCH_HOST_DEVICE inline T load_once(const T* address) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  if constexpr (sizeof(T) == sizeof(uint4)) {
    uint4 bits;
    asm volatile("ld.global.L1::no_allocate.v4.b32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
                 : "l"(address));
    return bit_cast<T>(bits);
  } else {
    return load(address);
  }
#else
  return load(address);
#endif
}

DOTBENCH_HOST_DEVICE inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

// One addition. Left to itself, the compiler keeps every multiple of `step` in registers or
// multiplies again for each load.
template <class T>
DOTBENCH_HOST_DEVICE inline void advance(const T*& address, Index step) {
  address += step;
#ifdef __CUDA_ARCH__
  asm("" : "+l"(address));
#endif
}

// Calls `use(fetch(at), at)` for each step up to `end`. The loop turns between a fetch and its use:
// otherwise the compiler moves some loads behind the first use, and the thread waits twice.
template <class Position = Index, class Fetch, class Use>
DOTBENCH_HOST_DEVICE inline void fetch_then_use(std::common_type_t<Position> at,
                                                std::common_type_t<Position> end, int step,
                                                Fetch&& fetch, Use&& use) {
  if (at >= end) return;
  auto fetched = fetch(at);
  DOTBENCH_UNROLL(1)
  while (true) {
    use(fetched, at);
    at += step;
    if (at >= end) return;
    fetched = fetch(at);
  }
}

DOTBENCH_HOST_DEVICE inline void raise_to(unsigned long long* address, unsigned long long value) {
#ifdef __CUDA_ARCH__
  atomicMax(address, value);
#else
  *address = larger(*address, value);
#endif
}

}  // namespace dotbench::detail
