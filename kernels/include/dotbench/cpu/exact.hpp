// The correctly rounded dot. A ProvenSum in vector lanes settles nearly every input at the speed of
// memory. Where it cannot, or where the caller's flags or floating-point state would void its
// proof, the sum is redone in fixed point, which uses integers only and is many times slower.
#pragma once

#include <atomic>
#include <cfloat>

#include "dotbench/core/exact_sum.hpp"
#include "dotbench/cpu/lanes.hpp"

namespace dotbench::detail::host {

// Whether this thread rounds to nearest, keeps subnormals and traps nothing.
inline bool has_default_float_state() {
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__CUDA_ARCH__)
  constexpr unsigned kControlBits = 0xffc0;
  constexpr unsigned kDefault = 0x1f80;
  return (__builtin_ia32_stmxcsr() & kControlBits) == kDefault;
#else
  const volatile double one = 1;
  const volatile double tiny = 0x1p-1074;
  const volatile double doubled = tiny + tiny;
  return bit_cast<std::uint64_t>(+doubled) == 2 && one + 0x1p-54 == 1 && one - 0x1p-55 == 1;
#endif
}

// Each thread has a state of its own, so each tile asks.
template <class T>
void add_tile(ProvenDot<T>& total, const Tile<T>& tile) {
  if (has_default_float_state()) return add_in_lanes(total, tile);
  total.parts[0].exposure = std::numeric_limits<double>::infinity();
}

// Clang does not announce every flag that reorders sums, so the vector loop is tried on one that
// needs its error terms.
template <class Real>
bool keeps_error_terms() {
  constexpr int kCount = Lanes<ProvenSum>::kCount;
  const volatile Real one = 1;
  Real x[2 * kCount] = {};
  x[0] = one;
  x[kCount] = one * Real{0x1p-40};
  ProvenDot<Real> sum{};
  add_in_lanes(sum, Tile<Real>{x, x, 2 * kCount, 0, false});
  return sum.parts[0].high == 1 && sum.parts[0].low == 0x1p-80;
}

// Nor does it announce -fno-honor-nans or -fno-honor-infinities.
inline bool sees_special_values() {
  const double nan = not_a_number<double>();
  const auto infinity = from_bits<double>(Format<double>::kInfinity);
  return nan != nan && std::isinf(infinity);
}

template <class Real>
bool can_prove() {
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__NO_SIGNED_ZEROS__) || \
    __FINITE_MATH_ONLY__ || (FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16)
  return false;
#else
  if (!has_default_float_state()) return false;
  static const bool compiled_strictly = keeps_error_terms<Real>() && sees_special_values();
  return compiled_strictly;
#endif
}

// An ExactSum with the interface that DotOf asks of its parts.
template <class Real>
struct FixedSum : ExactSum<Real> {
  DOTBENCH_HOST_DEVICE bool round(Real& rounded) const {
    rounded = ExactSum<Real>::round();
    return true;
  }
};

template <class T>
using FixedDot = DotOf<T, FixedSum<RealOf<T>>>;

template <class T>
void add_tile(FixedDot<T>& total, const Tile<T>& tile) {
  for (Index i = 0; i < tile.size; ++i) {
    total.add({conjugated(tile.x[i], tile.conjugate), tile.y[i], tile.position + i});
  }
}

struct Exact {
  std::atomic<bool>* fell_back = nullptr;  // If given, set when a sum needs the fixed point.

  template <class T>
  Result<T> operator()(const Terms<T>& terms, int threads) const {
    Result<T> result;
    if (can_prove<RealOf<T>>() && reduce<ProvenDot<T>>(terms, threads).finish(result))
      return result;
    if (fell_back != nullptr) fell_back->store(true, std::memory_order_relaxed);
    reduce<FixedDot<T>>(terms, threads).finish(result);
    return result;
  }
};

}  // namespace dotbench::detail::host
