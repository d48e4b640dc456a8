// Copies elements from where they lie into the dense runs that the vector loops take.
#pragma once

#include <cstring>
#include <type_traits>

#include "dotbench/cpu/machine.hpp"
#include "dotbench/cpu/prefetch.hpp"

namespace dotbench::detail::host {

// With a stride that it knows, the compiler loads whole vectors and picks their elements.
template <class T>
[[gnu::noinline]] void copy_in_vectors(const T* from, Index stride, Index count, T* to) {
  if (stride == 1) return static_cast<void>(std::memcpy(to, from, count * sizeof(T)));
  with_vectors([=] {
    const auto copy = [=](auto step) {
      for (Index i = 0; i < count; ++i) to[i] = from[i * step];
    };
    if (stride == 0) copy(std::integral_constant<Index, 0>{});
    if (stride == 2) copy(std::integral_constant<Index, 2>{});
    if (stride == 3) copy(std::integral_constant<Index, 3>{});
    if (stride == 4) copy(std::integral_constant<Index, 4>{});
  });
}

template <class T>
[[gnu::noinline]] void copy_with_prefetch(const T* from, Index stride, Index count, T* to) {
  for (Index i = 0; i < count; ++i) {
    prefetch_later_element(from + i * stride, stride);
    to[i] = from[i * stride];
  }
}

inline constexpr Index kFewestInVectors = 16;

template <class T>
inline void copy_strided(const T* from, Index stride, Index count, T* to) {
  if (count >= kFewestInVectors && stride >= 0 && stride <= 4)
    return copy_in_vectors(from, stride, count, to);
  if (gains_from_later_elements<T>(stride, count))
    return copy_with_prefetch(from, stride, count, to);
  for (Index i = 0; i < count; ++i) to[i] = from[i * stride];
}

// `count` dense runs that start `step` apart. They are shorter than kFewestInVectors, so a loop
// over each would cost more than its copy.
template <Index kLength = 1, class T>
void copy_short_runs(const T* from, Index length, Index step, Index count, T* to) {
  if constexpr (kLength + 1 < kFewestInVectors) {
    if (length != kLength) return copy_short_runs<kLength + 1>(from, length, step, count, to);
  }
  for (Index run = 0; run < count; ++run)
    std::memcpy(to + run * kLength, from + run * step, kLength * sizeof(T));
}

// The same, with 16-bit numbers made floats.
template <class T>
[[gnu::noinline]] void copy_widened(const T* from, Index stride, Index count, Result<T>* to) {
  if constexpr (std::is_same_v<T, Result<T>>) {
    copy_strided(from, stride, count, to);
  } else if (stride == 1) {
    widen_all(from, count, to);
  } else {
    constexpr Index kPiece = 1024;
    T dense[kPiece];
    for (Index at = 0; at < count; at += kPiece) {
      const Index size = smaller(kPiece, count - at);
      copy_strided(from + at * stride, stride, size, dense);
      widen_all(dense, size, to + at);
    }
  }
}

// Rows of neighbouring elements.
template <class T>
struct DenseRows {
  const T* first;
  Index step;

  const T* operator[](Index row) const { return first + row * step; }
};

// Gives part of a matrix as dense rows of Result<T>: where it lies if it can, or else as a copy.
template <class T, int kCopyBytes>
class RowReader {
 public:
  static constexpr int kMostElements = kCopyBytes / sizeof(Result<T>);

  DenseRows<Result<T>> read(const T* first, Index rows, Index step, Index width, Index stride) {
    if constexpr (std::is_same_v<T, Result<T>>) {
      if (stride == 1) return {first, step};
    }
    if (step == width * stride) {
      copy_widened(first, stride, rows * width, copy_);
    } else {
      for (Index row = 0; row < (step == 0 ? 1 : rows); ++row)
        copy_widened(first + row * step, stride, width, copy_ + row * width);
    }
    return {copy_, step == 0 ? 0 : width};
  }

 private:
  alignas(64) Result<T> copy_[kMostElements];
};

}  // namespace dotbench::detail::host
