// Operations that round once each. Compilers fuse `a * b + c` by default, which silently breaks a
// compensated sum. On the host these still need IEEE arithmetic: no reassociation, no flushing of
// subnormals, and rounding to nearest. Callers there check for that first.
#pragma once

#include <cmath>

#include "dotbench/core/numbers.hpp"

namespace dotbench::detail {

#ifdef __CUDA_ARCH__
__device__ inline float add_once(float a, float b) { return __fadd_rn(a, b); }
__device__ inline double add_once(double a, double b) { return __dadd_rn(a, b); }
__device__ inline float multiply_once(float a, float b) { return __fmul_rn(a, b); }
__device__ inline double multiply_once(double a, double b) { return __dmul_rn(a, b); }
#else
template <class Real>
DOTBENCH_HOST_DEVICE inline Real add_once(Real a, Real b) {
  return a + b;
}
// The result of an fma cannot be fused again.
template <class Real>
DOTBENCH_HOST_DEVICE inline Real multiply_once(Real a, Real b) {
  return std::fma(a, b, Real{0});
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

DOTBENCH_HOST_DEVICE inline double absolute(double value) { return std::fabs(value); }

DOTBENCH_HOST_DEVICE inline float add_magnitudes(float a, float b) {
#ifdef __CUDA_ARCH__
  float sum;
  asm("add.rn.f32 %0, %1, %2;" : "=f"(sum) : "f"(absolute(a)), "f"(absolute(b)));
  return sum;
#else
  return std::fabs(a) + std::fabs(b);
#endif
}

DOTBENCH_HOST_DEVICE inline double add_magnitudes(double a, double b) {
  return std::fabs(a) + std::fabs(b);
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
  const Real b_part = add_once(sum, -a);
  const Real a_part = add_once(sum, -b_part);
  return {sum, add_once(add_once(a, -a_part), add_once(b, -b_part))};
}

}  // namespace dotbench::detail
