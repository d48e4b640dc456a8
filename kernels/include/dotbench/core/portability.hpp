// What lets one definition serve the host and the device.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define DOTBENCH_HOST_DEVICE __host__ __device__
#else
#define DOTBENCH_HOST_DEVICE
#endif

#ifdef __CUDA_ARCH__
#define DOTBENCH_PRAGMA(text) _Pragma(#text)
#define DOTBENCH_UNROLL(count) DOTBENCH_PRAGMA(unroll count)
#else
#define DOTBENCH_UNROLL(count)
#endif

namespace dotbench {

// Sizes, offsets and strides, in elements.
using Index = std::int64_t;

namespace detail {

template <class To, class From>
DOTBENCH_HOST_DEVICE inline To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

DOTBENCH_HOST_DEVICE constexpr Index divide_up(Index a, Index b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

// Of a power of two. On the device, a shift by this saves the twenty instructions of a division.
DOTBENCH_HOST_DEVICE inline int log2_of(int power) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(power);
#else
  int bits = 0;
  while ((power >> bits) > 1) ++bits;
  return bits;
#endif
}

template <class T>
DOTBENCH_HOST_DEVICE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
DOTBENCH_HOST_DEVICE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

}  // namespace detail
}  // namespace dotbench
