// The correctly rounded dot. A ProvenSum in vector lanes settles nearly every input at the speed of
// memory. Where it cannot, or where the caller's flags or floating-point state would void its
// proof, the sum is redone in fixed point, which uses integers only and is slower.
#pragma once

#include <atomic>
#include <cfloat>

#include "dotbench/core/exact_sum.hpp"
#include "dotbench/cpu/bins.hpp"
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

// Whether each term is a number times its own conjugate.
template <class Real>
bool is_squared_norm(const Tile<Complex<Real>>& tile) {
  if (tile.x == tile.y && tile.conjugate) return true;
  return with_vectors([tile] {
    constexpr Index kAtOnce = 64;
    const Real sign = tile.conjugate ? 1 : -1;
    int differs = 0;
    for (Index at = 0; at < tile.size && differs == 0; at += kAtOnce) {
      for (Index i = at, end = smaller(at + kAtOnce, tile.size); i < end; ++i)
        differs |= (tile.x[i].re != tile.y[i].re) | (tile.x[i].im != sign * tile.y[i].im);
    }
    return differs == 0;
  });
}

template <class T>
void add_tile(ProvenDot<T>& total, const Tile<T>& tile) {
  if (!has_default_float_state()) {  // Each thread has its own.
    total.parts[0].exposure = std::numeric_limits<double>::infinity();
    return;
  }
  if constexpr (kIsComplex<T>) {
    // Its imaginary part is exactly zero, which no interval could settle.
    if (is_squared_norm(tile)) {
      const auto* parts = reinterpret_cast<const RealOf<T>*>(tile.x);
      ProvenDot<RealOf<T>> squares{};
      add_in_lanes(squares, Tile<RealOf<T>>{parts, parts, 2 * tile.size, 0, false});
      return total.parts[0].merge(squares.parts[0]);
    }
  }
  add_in_lanes(total, tile);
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

// Nor does it announce -fno-honor-nans, -fno-honor-infinities or -fno-signed-zeros.
inline bool sees_special_values() {
  const double nan = not_a_number<double>();
  const auto infinity = from_bits<double>(Format<double>::kInfinity);
  const volatile double minus_zero = from_bits<double>(std::uint64_t{1} << 63U);
  const volatile double zero = 0.0 + minus_zero;
  return nan != nan && std::isinf(infinity) && bit_cast<std::uint64_t>(+zero) == 0;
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
  using Real = RealOf<T>;
  if constexpr (kIsComplex<T>) {
    // The products of one part of x with one of y.
    const auto add = [&](int part, int of_x, int of_y, bool negate) {
      const Real* x = reinterpret_cast<const Real*>(tile.x) + of_x;
      const Real* y = reinterpret_cast<const Real*>(tile.y) + of_y;
      add_exactly<Real>(total.parts[part], tile.size, [=](Index i) {
        return Term<Real>{negated(x[2 * i], negate), y[2 * i], 0};
      });
    };
    add(0, 0, 0, false);
    add(0, 1, 1, !tile.conjugate);
    add(1, 0, 1, false);
    add(1, 1, 0, tile.conjugate);
  } else {
    add_exactly<Real>(total.parts[0], tile.size, [x = tile.x, y = tile.y](Index i) {
      return Term<Real>{widen(x[i]), widen(y[i]), 0};
    });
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
