// The element types, and the type of a dot product over each.
#pragma once

#include <cstdint>
#include <type_traits>

#include "dotbench/core/portability.hpp"

namespace dotbench {

// These have the layouts of __half, __nv_bfloat16, cuComplex and cuDoubleComplex, and need no CUDA.
struct Half {
  std::uint16_t bits;
};
struct BFloat16 {
  std::uint16_t bits;
};
template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re;
  Real im;
};

namespace detail {

template <class T>
inline constexpr bool kIsComplex = false;
template <class Real>
inline constexpr bool kIsComplex<Complex<Real>> = true;

// How many real numbers make up a T.
template <class T>
inline constexpr int kParts = kIsComplex<T> ? 2 : 1;

// The narrowest built-in type that holds each part of a T.
template <class T>
using RealOf = std::conditional_t<sizeof(T) == kParts<T> * sizeof(double), double, float>;

}  // namespace detail

// 16-bit inputs give a float, so that the result does not overflow at 65,504.
template <class T>
using Result = std::conditional_t<detail::kIsComplex<T>, T, detail::RealOf<T>>;

namespace detail {

// The fields of an IEEE 754 binary32 or binary64 number.
template <class Real>
struct Format {
  static constexpr bool kDouble = std::is_same_v<Real, double>;
  using Bits = std::conditional_t<kDouble, std::uint64_t, std::uint32_t>;
  static constexpr int kPrecision = kDouble ? 53 : 24;
  static constexpr int kLeastExponent = kDouble ? -1074 : -149;  // Of the smallest subnormal.
  static constexpr int kSpecialField = kDouble ? 2047 : 255;     // Marks infinities and NaN.
  static constexpr Bits kHiddenBit = Bits{1} << (kPrecision - 1);
  static constexpr Bits kSignBit = Bits{1} << (8 * sizeof(Bits) - 1);
  static constexpr Bits kInfinity = kHiddenBit * kSpecialField;
  static constexpr Bits kNan = kInfinity | (kHiddenBit >> 1);
};

// By its bits, because -ffinite-math-only folds std::isfinite to true.
template <class Real>
DOTBENCH_HOST_DEVICE inline bool is_finite(Real value) {
  using F = Format<Real>;
  return (bit_cast<typename F::Bits>(value) & F::kInfinity) != F::kInfinity;
}

// For bits that may be NaN or infinite. Under -ffinite-math-only, Clang deletes any path on which
// it can see such a number being returned.
template <class Real>
DOTBENCH_HOST_DEVICE inline Real from_bits(typename Format<Real>::Bits bits) {
#ifndef __CUDA_ARCH__
  asm("" : "+r"(bits));
#endif
  return bit_cast<Real>(bits);
}

// widen() converts without rounding, to a type that has arithmetic.
DOTBENCH_HOST_DEVICE inline float widen(float value) { return value; }
DOTBENCH_HOST_DEVICE inline double widen(double value) { return value; }

DOTBENCH_HOST_DEVICE inline float widen(BFloat16 value) {
  return bit_cast<float>(std::uint32_t{value.bits} << 16U);
}

DOTBENCH_HOST_DEVICE inline float widen(Half value) {
#ifdef __CUDA_ARCH__
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
#else
  const std::uint32_t sign = (value.bits & 0x8000U) << 16U;
  const std::uint32_t rest = value.bits & 0x7fffU;
  const auto subnormal = bit_cast<std::uint32_t>(static_cast<float>(rest) * 0x1p-24F);
  // Masks in place of branches, so that loops vectorise.
  const std::uint32_t is_subnormal = 0U - ((rest - 0x400U) >> 31U);
  const std::uint32_t is_special = 0U - ((0x7bffU - rest) >> 31U);
  const std::uint32_t normal = ((rest << 13U) + (112U << 23U)) | (is_special & 0x7f800000U);
  return bit_cast<float>(sign | (subnormal & is_subnormal) | (normal & ~is_subnormal));
#endif
}

// Flips the sign bit, where `-value` may flush a subnormal under the caller's flags.
template <class Real>
DOTBENCH_HOST_DEVICE inline Real negated(Real value, bool negate = true) {
  using F = Format<Real>;
  auto bits = bit_cast<typename F::Bits>(value);
  const typename F::Bits flip = negate ? F::kSignBit : 0;
#ifdef __CUDA_ARCH__
  if constexpr (F::kDouble) {
    bits ^= flip;
  } else {
    // From sm_100 on, nvcc would turn `^` back into a negation that flushes.
    asm("xor.b32 %0, %0, %1;" : "+r"(bits) : "r"(flip));
  }
#else
  bits ^= flip;
#endif
  return bit_cast<Real>(bits);
}

template <class T>
DOTBENCH_HOST_DEVICE inline T conjugated(T value, [[maybe_unused]] bool conjugate) {
  if constexpr (kIsComplex<T>) value.im = negated(value.im, conjugate);
  return value;
}

// Calls `add(a, b)` for each real product in one part (0 real, 1 imaginary) of x * y.
template <class T, class Add>
DOTBENCH_HOST_DEVICE inline void for_real_products(T x, T y, [[maybe_unused]] int part, Add&& add) {
  if constexpr (kIsComplex<T>) {
    add(x.re, part == 0 ? y.re : y.im);
    add(x.im, part == 0 ? negated(y.im) : y.re);
  } else {
    add(widen(x), widen(y));
  }
}

// The other factor of a term that is no product. A sum that knows it skips the multiplication.
struct One {
  template <class Real>
  DOTBENCH_HOST_DEVICE operator Real() const {
    return 1;
  }
};

// Not as x * (1 + 0i), in which an infinite part would make the other NaN.
template <class T, class Add>
DOTBENCH_HOST_DEVICE inline void for_real_products(T x, One one, [[maybe_unused]] int part,
                                                   Add&& add) {
  if constexpr (kIsComplex<T>) {
    add(part == 0 ? x.re : x.im, one);
  } else {
    add(x, one);
  }
}

template <class T>
DOTBENCH_HOST_DEVICE inline Result<T> from_parts(const RealOf<T>* parts) {
  if constexpr (kIsComplex<T>) {
    return {parts[0], parts[1]};
  } else {
    return parts[0];
  }
}

// The canonical NaN in every part.
template <class T>
DOTBENCH_HOST_DEVICE inline T not_a_number() {
  if constexpr (sizeof(T) == 2) {
    return T{0x7fff};
  } else {
    const auto nan = from_bits<RealOf<T>>(Format<RealOf<T>>::kNan);
    const RealOf<T> parts[] = {nan, nan};
    return from_parts<T>(parts);
  }
}

}  // namespace detail
}  // namespace dotbench
