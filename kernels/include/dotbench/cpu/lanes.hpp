// The vector loops. Each lane is one of core's scalar accumulators, stored field by field so that
// the compiler can keep a field of many lanes in one register. The number of lanes is fixed, so
// every instruction set gives the same bits. What Clang does not inline into a loop loses its
// vector instructions, so the helpers insist.
#pragma once

#include <limits>
#include <type_traits>
#include <utility>

#include "dotbench/core/accumulators.hpp"
#include "dotbench/core/adapted.hpp"
#include "dotbench/cpu/machine.hpp"
#include "dotbench/cpu/prefetch.hpp"
#include "dotbench/cpu/reduce.hpp"

// A lambda cannot take [[gnu::always_inline]] before C++23.
#define DOTBENCH_INLINE_LAMBDA __attribute__((always_inline))

namespace dotbench::detail::host {

// Calls `step(lane)` for each lane, as one vector loop.
template <class Step>
[[gnu::always_inline]] inline void for_lanes(int count, const Step& step) {
#if defined(_OPENMP) && !defined(__clang__)
#pragma omp simd
#endif
  for (int lane = 0; lane < count; ++lane) step(lane);
}

template <int kCount, class Step>
[[gnu::always_inline]] inline void for_lanes(const Step& step) {
#if defined(_OPENMP) && !defined(__clang__)
#pragma omp simd
#endif
  for (int lane = 0; lane < kCount; ++lane) step(lane);
}

// A sum of one number needs many lanes to hide the latency of an fma.
template <class Sum>
inline constexpr int kUsualLanes = sizeof(Sum) <= sizeof(double) ? 256 / sizeof(Sum) : 16;

template <class Sum, int kLanes = kUsualLanes<Sum>>
struct Lanes {
  static constexpr int kCount = kLanes;
  using Real = std::conditional_t<alignof(Sum) >= alignof(double), double, float>;
  // A user's integers may look like NaN, which some flags forbid a floating-point value to be.
  using Field = std::conditional_t<kIsAdapted<Sum>, typename Format<Real>::Bits, Real>;
  static constexpr int kFields = sizeof(Sum) / sizeof(Field);
  Field fields[kFields][kCount];

  Sum get(int lane) const { return get(lane, std::make_integer_sequence<int, kFields>{}); }
  void set(int lane, const Sum& sum) { set(lane, sum, std::make_integer_sequence<int, kFields>{}); }

 private:
  template <int... kEach>
  Sum get(int lane, std::integer_sequence<int, kEach...> /*each*/) const {
    Sum sum;
    auto* const bytes = reinterpret_cast<char*>(&sum);
    const auto copy = [bytes](int field, Field value) {
      memcpy(bytes + field * sizeof(Field), &value, sizeof(Field));
    };
    (copy(kEach, fields[kEach][lane]), ...);
    return sum;
  }
  template <int... kEach>
  void set(int lane, const Sum& sum, std::integer_sequence<int, kEach...> /*each*/) {
    const auto field_of = [bytes = reinterpret_cast<const char*>(&sum)](int field) {
      Field value;
      memcpy(&value, bytes + field * sizeof(Field), sizeof(Field));
      return value;
    };
    ((fields[kEach][lane] = field_of(kEach)), ...);
  }
};

inline ProvenSum negative(const ProvenSum& value) {
  return {-value.high, -value.low, value.exposure};
}
template <class Real>
PlainSum<Real> negative(PlainSum<Real> value) {
  return {-value.sum};
}

// Merges the upper half of the lanes into the lower, until `kKept` are left.
template <int kKept, int kCount, class Sum, int kLanes>
inline void fold(Lanes<Sum, kLanes>& lanes) {
  if constexpr (kCount > kKept) {
    for_lanes<kCount / 2>([&](int lane) {
      Sum sum = lanes.get(lane);
      sum.merge(lanes.get(lane + kCount / 2));
      lanes.set(lane, sum);
    });
    fold<kKept, kCount / 2>(lanes);
  }
}

// The kCount numbers from `first` on, in a type that has arithmetic.
template <int kCount, class Number>
struct WideRow {
  const Number* first;

  template <int kAtOnce>
  WideRow(const Number* row, AtOnce<kAtOnce> /*each*/) : first(row) {}
  auto operator[](int lane) const { return widen(first[lane]); }
};

// The processor has an instruction for halves.
template <int kCount>
struct WideRow<kCount, Half> {
  float numbers[kCount];

  template <int kAtOnce>
  WideRow(const Half* row, AtOnce<kAtOnce> each) {
    static_assert(kCount % kAtOnce == 0);
    widen_halves(each, row, kCount, numbers);
  }
  float operator[](int lane) const { return numbers[lane]; }
};

template <class Sum, class Number, int kAtOnce = 1>
[[gnu::always_inline]] inline void add_row(Lanes<Sum>& lanes, const Number* x, const Number* y,
                                           AtOnce<kAtOnce> each = {}) {
  const WideRow<Lanes<Sum>::kCount, Number> of_x(x, each);
  const WideRow<Lanes<Sum>::kCount, Number> of_y(y, each);
  for_lanes<Lanes<Sum>::kCount>([&](int lane) {
    Sum sum = lanes.get(lane);
    sum.add(of_x[lane], of_y[lane]);
    lanes.set(lane, sum);
  });
}

// Calls `add(x, y)` for each row of kCount numbers. The last is padded with zeros.
template <int kCount, class Number, class Add>
[[gnu::always_inline]] inline void for_rows(const Number* x, const Number* y, Index size,
                                            const Add& add) {
  constexpr Index kPerPage = kPageBytes / sizeof(Number);
  const Index whole = size - size % kCount;
  for (Index i = 0; i < whole; i += kCount) {
    if constexpr (kCount == Lanes<ProvenSum>::kCount) {
      prefetch_ahead(x + i, kCount * sizeof(Number));
      prefetch_ahead(y + i, kCount * sizeof(Number));
    } else if (i % kPerPage == 0 && size - i >= kPerPage && gains_from_next_page()) {
      prefetch_next_page(x + i);
      prefetch_next_page(y + i);
    }
    add(x + i, y + i);
  }
  if (whole == size) return;
  Number last_x[kCount];
  Number last_y[kCount];
  const int rest = static_cast<int>(size - whole);
  for_lanes<kCount>([&](int lane) {
    last_x[lane] = lane < rest ? x[whole + lane] : Number{};
    last_y[lane] = lane < rest ? y[whole + lane] : Number{};
  });
  add(last_x, last_y);
}

// GCC would clear them with `rep stos`, which takes longer than a short dot, if it saw the zero.
template <class Sum, int kCount>
inline void clear(Lanes<Sum, kCount>& lanes) {
  const auto zero = from_bits<typename Lanes<Sum, kCount>::Field>(0);
  for (auto& field : lanes.fields) for_lanes<kCount>([&](int lane) { field[lane] = zero; });
}

template <class T, class Sum>
void add_in_lanes(DotOf<T, Sum>& total, const Tile<T>& tile) {
  with_vectors_for<T>([&](auto each) {
    Lanes<Sum> lanes;
    clear(lanes);
    for_rows<Lanes<Sum>::kCount>(tile.x, tile.y, tile.size,
                                 [&](const T* x, const T* y)
                                     DOTBENCH_INLINE_LAMBDA { add_row(lanes, x, y, each); });
    fold<1, Lanes<Sum>::kCount>(lanes);
    total.parts[0].merge(lanes.get(0));
  });
}

// Two real dots, of x with y and with y's parts swapped, hold the four sums of products in their
// even and odd lanes.
template <class Real, class Sum>
void add_in_lanes(DotOf<Complex<Real>, Sum>& total, const Tile<Complex<Real>>& tile) {
  with_widest_vectors([&] {
    constexpr int kCount = Lanes<Sum>::kCount;
    Lanes<Sum> straight;
    Lanes<Sum> crossed;
    clear(straight);
    clear(crossed);
    for_rows<kCount>(reinterpret_cast<const Real*>(tile.x), reinterpret_cast<const Real*>(tile.y),
                     2 * tile.size, [&](const Real* x, const Real* y) DOTBENCH_INLINE_LAMBDA {
                       Real swapped[kCount];
                       for (int lane = 0; lane < kCount; lane += 2) {
                         swapped[lane] = y[lane + 1];
                         swapped[lane + 1] = y[lane];
                       }
                       add_row(straight, x, y);
                       add_row(crossed, x, +swapped);
                     });
    fold<2, kCount>(straight);
    fold<2, kCount>(crossed);
    total.parts[0].merge(straight.get(0));
    total.parts[0].merge(tile.conjugate ? straight.get(1) : negative(straight.get(1)));
    total.parts[1].merge(crossed.get(0));
    total.parts[1].merge(tile.conjugate ? negative(crossed.get(1)) : crossed.get(1));
  });
}

template <class T>
void add_tile(PlainDot<T>& total, const Tile<T>& tile) {
  add_in_lanes(total, tile);
}

// A vector loop finds the tile's extreme, and only a tile that sets a record is searched for it.
template <class T, bool kLargest>
void add_tile(Extreme<T, kLargest>& total, const Tile<T>& tile) {
  // Not declared in the captures, which crashes nvcc 12.0.
  const T* const x = tile.x;
  const Index size = tile.size, position = tile.position;
  with_widest_vectors([&total, x, size, position] {
    using Real = RealOf<T>;
    constexpr int kCount = 256 / sizeof(Real);
    const auto better = [](Real a, Real b) { return (kLargest ? a > b : a < b) ? a : b; };
    const Index whole = size - size % kCount;
    Real lanes[kCount];
    for (Real& lane : lanes) lane = kLargest ? 0 : std::numeric_limits<Real>::infinity();
    for (Index i = 0; i < whole; i += kCount) {
      for_lanes<kCount>([&](int l) { lanes[l] = better(magnitude(x[i + l]), lanes[l]); });
    }
    Real best = lanes[0];
    for (const Real lane : lanes) best = better(lane, best);
    if (total.position == 0 || better(best, total.best) != total.best) {
      for (Index i = 0; i < whole; i += kCount) {
        int found = 0;
        for (int l = 0; l < kCount; ++l) found += magnitude(x[i + l]) == best ? 1 : 0;
        if (found == 0) continue;
        while (magnitude(x[i]) != best) ++i;
        total.consider(best, position + i + 1);
        break;
      }
    }
    for (Index i = whole; i < size; ++i) total.add({x[i], T{}, position + i});
  });
}

}  // namespace dotbench::detail::host
