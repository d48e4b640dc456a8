// Asks for memory before a vector loop reaches it. Past the end of a buffer that is harmless.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "dotbench/cpu/machine.hpp"

namespace dotbench::detail::host {

inline constexpr std::size_t kLineBytes = 64;
inline constexpr std::size_t kPageBytes = 4096;

// A ProvenSum's rows take so many instructions that the processor cannot run far enough ahead to
// keep memory busy by itself. A plain sum only loses by this.
inline void prefetch_ahead(const void* row, std::size_t bytes) {
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(row) + kPageBytes / 2;
  for (std::size_t at = 0; at < bytes; at += kLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + at));
  }
}

// Intel's prefetcher must find a stream anew in each page, and a few lines start it early. AMD's is
// faster left alone.
inline bool gains_from_next_page() { return is_intel(); }

inline void prefetch_next_page(const void* row) {
  constexpr std::size_t kLines = 4;
  constexpr int kIntoL2 = 2;
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(row) + kPageBytes * 3 / 2;
  const std::uintptr_t page = ahead - ahead % kPageBytes;
  for (std::size_t line = 0; line < kLines; ++line) {
    __builtin_prefetch(reinterpret_cast<const void*>(page + line * kLineBytes), 0, kIntoL2);
  }
}

inline constexpr Index kElementsAhead = 32;

// Where each element has a cache line of its own, Intel's prefetcher does not keep up.
template <class T>
bool gains_from_later_elements(Index stride, Index count) {
  return count > kElementsAhead && std::abs(stride) * sizeof(T) >= kLineBytes && is_intel();
}

template <class T>
void prefetch_later_element(const T* element, Index stride) {
  const std::uintptr_t bytes = kElementsAhead * sizeof(T) * stride;
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(element) + bytes));
}

}  // namespace dotbench::detail::host
