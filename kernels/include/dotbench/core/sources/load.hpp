// The memory accesses of a source, on the device and on the host.
#pragma once

#include <cstdint>
#include <type_traits>

#include "dotbench/core/portability.hpp"

namespace dotbench::detail {

// One instruction, through the read-only path.
template <class T>
DOTBENCH_HOST_DEVICE inline T load(const T* address) {
#ifdef __CUDA_ARCH__
  using Small = std::conditional_t<sizeof(T) == 2, unsigned short, unsigned>;
  using Large = std::conditional_t<sizeof(T) == 8, uint2, uint4>;
  using Word = std::conditional_t<(sizeof(T) < 8), Small, Large>;
  return bit_cast<T>(__ldg(reinterpret_cast<const Word*>(address)));
#else
  T value;
  memcpy(&value, address, sizeof value);
  return value;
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
template <class Fetch, class Use>
DOTBENCH_HOST_DEVICE inline void fetch_then_use(Index at, Index end, int step, Fetch&& fetch,
                                                Use&& use) {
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
