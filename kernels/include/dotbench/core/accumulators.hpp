// What a reduction does with its terms. An accumulator is an aggregate that starts from {}, takes
// add(term) and merge(other) in any order, and offers finish(output), which returns false if it
// cannot vouch for the output. failure() is the output of a call that went wrong.
#pragma once

#include <cmath>
#include <type_traits>

#include "dotbench/core/numbers.hpp"
#include "dotbench/core/proven_sum.hpp"
#include "dotbench/core/single_sum.hpp"

namespace dotbench::detail {

template <class T>
struct Term {
  T x;
  T y;
  Index position;
};

// One rounding per product added.
template <class Real>
struct PlainSum {
  Real sum;

  DOTBENCH_HOST_DEVICE void add(Real x, Real y) { sum = std::fma(x, y, sum); }
  DOTBENCH_HOST_DEVICE void merge(const PlainSum& other) { sum += other.sum; }
  DOTBENCH_HOST_DEVICE bool round(Real& rounded) const {
    rounded = sum;
    return true;
  }
};

// A dot product over T, with one real Sum for each part of the result.
template <class T, class Sum>
struct DotOf {
  using Output = Result<T>;
  Sum parts[kParts<T>];

  template <class AnyTerm = Term<T>>
  DOTBENCH_HOST_DEVICE void add(const AnyTerm& term) {
    for (int p = 0; p < kParts<T>; ++p) {
      for_real_products(term.x, term.y, p, [&](auto a, auto b) { parts[p].add(a, b); });
    }
  }
  DOTBENCH_HOST_DEVICE void merge(const DotOf& other) {
    for (int p = 0; p < kParts<T>; ++p) parts[p].merge(other.parts[p]);
  }
  DOTBENCH_HOST_DEVICE bool finish(Output& output) const {
    RealOf<T> rounded[kParts<T>];
    bool certain = true;
    for (int p = 0; p < kParts<T>; ++p) certain = parts[p].round(rounded[p]) && certain;
    output = from_parts<T>(rounded);
    return certain;
  }
  DOTBENCH_HOST_DEVICE static Output failure() { return not_a_number<Output>(); }
};

template <class T>
using PlainDot = DotOf<T, PlainSum<RealOf<T>>>;
template <class T>
using ProvenDot = DotOf<T, ProvenSum>;

// Whether finish() can return false, so that the sum must be redone in fixed point.
template <class Accumulator>
inline constexpr bool kMayDecline = false;
template <class T>
inline constexpr bool kMayDecline<ProvenDot<T>> = true;
template <class T>
inline constexpr bool kMayDecline<DotOf<T, ProvenValueSum>> = true;
template <class T, bool kShortFactors>
inline constexpr bool kMayDecline<DotOf<T, SingleSum<kShortFactors>>> = true;

// What stands in for an accumulator on a card with slow doubles. Both give the same results.
template <class Accumulator>
struct WithoutDoubles {
  using Type = Accumulator;
};
template <class T>
struct WithoutDoubles<ProvenDot<T>> {
  using Type =
      std::conditional_t<sizeof(T) <= 4, DotOf<T, SingleSum<sizeof(T) == 2>>, ProvenDot<T>>;
};

// Calls `use` with an empty accumulator of the type that suits the card.
template <class Accumulator, class Use>
void with_accumulator_for(bool slow_doubles, Use&& use) {
  if (slow_doubles) return use(typename WithoutDoubles<Accumulator>::Type{});
  use(Accumulator{});
}

// BLAS's measure of size: |re| + |im| for a complex number, rounded to its precision.
template <class T>
DOTBENCH_HOST_DEVICE inline RealOf<T> magnitude(T value) {
  if constexpr (kIsComplex<T>) {
    return add_magnitudes(value.re, value.im);
  } else {
    using F = Format<RealOf<T>>;
    return bit_cast<RealOf<T>>(bit_cast<typename F::Bits>(widen(value)) & ~F::kSignBit);
  }
}

// iamax or iamin of the terms' x: 1-based and first on ties. NaN is passed over, so the position
// stays 0 until a number is seen; finish() then gives 1, as BLAS does for a vector of NaN. An empty
// vector is the caller's to answer.
template <class T, bool kLargest>
struct Extreme {
  using Output = Index;
  RealOf<T> best;
  Index position;

  DOTBENCH_HOST_DEVICE void add(const Term<T>& term) {
    const RealOf<T> size = magnitude(term.x);
    consider(size, term.position + 1, order_of(size) <= Format<RealOf<T>>::kInfinity);
  }
  DOTBENCH_HOST_DEVICE void merge(const Extreme& other) {
    consider(other.best, other.position, other.position != 0);
  }
  DOTBENCH_HOST_DEVICE bool finish(Output& output) const {
    output = larger<Index>(position, 1);
    return true;
  }
  DOTBENCH_HOST_DEVICE static Output failure() { return -1; }

  // Magnitudes are compared by their bits, with NaN above infinity. Fast math flushes subnormals in
  // a comparison, and ptxas 13.0 folds `fabs(x) >= 0` to true even for NaN.
  DOTBENCH_HOST_DEVICE static auto order_of(RealOf<T> size) {
    return bit_cast<typename Format<RealOf<T>>::Bits>(size);
  }

  DOTBENCH_HOST_DEVICE void consider(RealOf<T> size, Index at, bool counts = true) {
    const auto mine = order_of(best);
    const auto theirs = order_of(size);
    const bool better = kLargest ? theirs > mine : theirs < mine;
    const bool take = counts & (better | (position == 0) | ((theirs == mine) & (at < position)));
    best = take ? size : best;
    position = take ? at : position;
  }
};

}  // namespace dotbench::detail
