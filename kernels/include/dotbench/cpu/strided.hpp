// The plain dot of two strided vectors of floats or doubles, read where they lie. Copying them into
// tiles first would take as long as the dot itself. Every loop here gives the same bits.
#pragma once

#include <cmath>
#include <utility>

#include "dotbench/cpu/lanes.hpp"

namespace dotbench::detail::host {

// With a stride that it knows, the compiler loads whole vectors and picks their elements.
template <Index kStride, class Real>
[[gnu::always_inline]] inline void add_row_in_vectors(Lanes<PlainSum<Real>>& lanes, const Real* x,
                                                      const Real* y) {
  for_lanes<Lanes<PlainSum<Real>>::kCount>([&](int lane) {
    lanes.fields[0][lane] = std::fma(x[lane * kStride], y[lane * kStride], lanes.fields[0][lane]);
  });
}

// One element after another, which is the order that a processor's prefetcher expects.
template <class Real, int... kLanes>
[[gnu::always_inline]] inline void add_row_in_order(
    Lanes<PlainSum<Real>>& lanes, Vector<Real> x, Vector<Real> y,
    std::integer_sequence<int, kLanes...> /*lanes*/) {
  const auto add = [&](int lane) {
    if (lane > 0) {
      x.first += x.stride;
      y.first += y.stride;
    }
    // Or the compiler keeps every multiple of the strides, and loads in an order of its own.
    asm("" : "+r"(x.first), "+r"(y.first));
    lanes.fields[0][lane] = std::fma(*x.first, *y.first, lanes.fields[0][lane]);
  };
  (add(kLanes), ...);
}

// In the lanes of a dense tile, so that the chain of roundings is no longer than there. kStride is
// that of both vectors, or 0 for any.
template <Index kStride, class Real>
Real strided_tile(Vector<Real> x, Vector<Real> y) {
  return with_widest_vectors([=] {
    constexpr int kCount = Lanes<PlainSum<Real>>::kCount;
    Lanes<PlainSum<Real>> lanes;
    clear(lanes);
    Index at = 0;
    for (; at + kCount <= x.size; at += kCount) {
      if constexpr (kStride == 0) {
        add_row_in_order<Real>(lanes, {&x[at], kCount, x.stride}, {&y[at], kCount, y.stride},
                               std::make_integer_sequence<int, kCount>{});
      } else {
        add_row_in_vectors<kStride>(lanes, x.first + at * kStride, y.first + at * kStride);
      }
    }
    for (int lane = 0; at < x.size; ++at, ++lane) {
      lanes.fields[0][lane] = std::fma(x[at], y[at], lanes.fields[0][lane]);
    }
    fold<1, kCount>(lanes);
    return lanes.fields[0][0];
  });
}

template <class Real>
Real strided_dot(const Vector<Real>& x, const Vector<Real>& y, int threads) {
  auto* tile = strided_tile<0, Real>;
  if (x.stride == 2 && y.stride == 2) tile = strided_tile<2, Real>;
  // On AMD's processors that one is a third slower than the loop in order.
  if (x.stride == 3 && y.stride == 3 && is_intel()) tile = strided_tile<3, Real>;
  const auto sum_of = [x, y, tile](Index begin, Index end) {
    PlainSum<Real> sum{};
    for (Index at = begin; at < end; at += kDenseTileSize<Real>) {
      const Index size = smaller(kDenseTileSize<Real>, end - at);
      sum.merge({tile({&x[at], size, x.stride}, {&y[at], size, y.stride})});
    }
    return sum;
  };
  return merge_chunks<PlainSum<Real>, Real>(x.size, threads, sum_of).sum;
}

}  // namespace dotbench::detail::host
