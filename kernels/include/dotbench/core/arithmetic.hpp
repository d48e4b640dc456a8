// Operations that round once each. Compilers fuse `a * b + c` by default, which silently breaks a
// compensated sum. On the host these still need IEEE arithmetic: no reassociation, no flushing of
// subnormals, and rounding to nearest. Callers there check for that first.
#pragma once

#include <cmath>

#include "dotbench/core/numbers.hpp"

namespace dotbench::detail {

#ifdef __CUDA_ARCH__
// Floats are spelled out, because --use_fast_math makes even __fadd_rn flush subnormals.
__device__ inline float add_once(float a, float b) {
  asm("add.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
__device__ inline float subtract_once(float a, float b) {
  asm("sub.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
__device__ inline float multiply_once(float a, float b) {
  asm("mul.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
__device__ inline float fused_once(float a, float b, float c) {
  asm("fma.rn.f32 %0, %0, %1, %2;" : "+f"(a) : "f"(b), "f"(c));
  return a;
}
__device__ inline float product_error(float a, float b, float product) {
  asm("neg.f32 %0, %0;" : "+f"(product));
  return fused_once(a, b, product);
}
__device__ inline double add_once(double a, double b) { return __dadd_rn(a, b); }
__device__ inline double subtract_once(double a, double b) { return __dadd_rn(a, -b); }
__device__ inline double multiply_once(double a, double b) { return __dmul_rn(a, b); }
#else
template <class Real>
DOTBENCH_HOST_DEVICE inline Real add_once(Real a, Real b) {
  return a + b;
}
template <class Real>
DOTBENCH_HOST_DEVICE inline Real subtract_once(Real a, Real b) {
  return a - b;
}
// The result of an fma cannot be fused again.
template <class Real>
DOTBENCH_HOST_DEVICE inline Real multiply_once(Real a, Real b) {
  return std::fma(a, b, Real{0});
}
DOTBENCH_HOST_DEVICE inline float fused_once(float a, float b, float c) {
  return std::fma(a, b, c);
}
DOTBENCH_HOST_DEVICE inline float product_error(float a, float b, float product) {
  return std::fma(a, b, -product);
}
#endif

// The device's conversions are spelled out, because --use_fast_math makes casts flush subnormals.
DOTBENCH_HOST_DEVICE inline double to_double(float value) {
#ifdef __CUDA_ARCH__
  double wide;
  asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(value));
  return wide;
#else
  return value;
#endif
}

DOTBENCH_HOST_DEVICE inline float to_float(double value) {
#ifdef __CUDA_ARCH__
  float narrow;
  asm("cvt.rn.f32.f64 %0, %1;" : "=f"(narrow) : "d"(value));
  return narrow;
#else
  return static_cast<float>(value);
#endif
}

// These too are spelled out, to keep subnormals.
DOTBENCH_HOST_DEVICE inline float absolute(float value) {
#ifdef __CUDA_ARCH__
  asm("abs.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return std::fabs(value);
#endif
}

// Whether a * b, which was rounded to `product`, is smaller than `limit` without being zero.
DOTBENCH_HOST_DEVICE inline bool is_tiny_product(float a, float b, float product, float limit) {
#ifdef __CUDA_ARCH__
  int tiny;
  asm("{ .reg .pred p; setp.lt.f32 p, %1, %2; setp.neu.and.f32 p, %3, 0f00000000, p;"
      "  setp.neu.and.f32 p, %4, 0f00000000, p; selp.b32 %0, 1, 0, p; }"
      : "=r"(tiny)
      : "f"(absolute(product)), "f"(limit), "f"(a), "f"(b));
  return tiny != 0;
#else
  return std::fabs(product) < limit && a != 0 && b != 0;
#endif
}

DOTBENCH_HOST_DEVICE inline double absolute(double value) { return std::fabs(value); }

template <class Real>
DOTBENCH_HOST_DEVICE inline Real add_magnitudes(Real a, Real b) {
  return add_once(absolute(a), absolute(b));
}

template <class Real>
struct RoundedSum {
  Real sum;
  Real error;
};

// Knuth's TwoSum: sum + error is exactly a + b, unless something overflows.
template <class Real>
DOTBENCH_HOST_DEVICE inline RoundedSum<Real> two_sum(Real a, Real b) {
  const Real sum = add_once(a, b);
  const Real b_part = subtract_once(sum, a);
  const Real a_part = subtract_once(sum, b_part);
  return {sum, add_once(subtract_once(a, a_part), subtract_once(b, b_part))};
}

}  // namespace dotbench::detail
