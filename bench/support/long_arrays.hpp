// Work on arrays of millions of entries, which one thread would make the slowest part of a run.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "dotbench/core/portability.hpp"

namespace dotbench::bench {

// Below this, waking other threads costs more than they save.
inline constexpr Index kLongArray = Index{1} << 17;

// Most of the time goes to the first touch of each page, so the threads share that.
template <class T>
std::vector<T> zeros(Index count) {
  constexpr Index kPage = 4096;
  std::vector<T> array;
  array.reserve(static_cast<std::size_t>(count));
  if (count >= kLongArray) {
    char* const start = reinterpret_cast<char*>(array.data());
    const auto bytes = count * static_cast<Index>(sizeof(T));
    const auto lead = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(start) % kPage);
    madvise(start + lead, static_cast<std::size_t>(bytes - lead), MADV_HUGEPAGE);  // Only advice.
#pragma omp parallel for schedule(static)
    for (Index at = lead; at < bytes; at += kPage) static_cast<volatile char*>(start)[at] = 0;
  }
  array.resize(static_cast<std::size_t>(count));
  return array;
}

template <class Work>
void for_each_entry(Index count, const Work& work) {
  if (count < kLongArray) {
    for (Index i = 0; i < count; ++i) work(i);
    return;
  }
#pragma omp parallel for schedule(static)
  for (Index i = 0; i < count; ++i) work(i);
}

// The first entry at which `holds` does, or `count`.
template <class Holds>
Index first_entry_where(Index count, const Holds& holds) {
  if (count < kLongArray) {
    Index i = 0;
    while (i < count && !holds(i)) ++i;
    return i;
  }
  Index first = count;
#pragma omp parallel for schedule(static) reduction(min : first)
  for (Index i = 0; i < count; ++i) {
    if (i < first && holds(i)) first = i;
  }
  return first;
}

}  // namespace dotbench::bench
