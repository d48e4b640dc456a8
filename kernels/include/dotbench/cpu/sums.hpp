// Sums and norms of one view, and sums of the user's own terms, through the dot's chunks and lanes.
#pragma once

#include <limits>
#include <type_traits>

#include "dotbench/core/summands.hpp"
#include "dotbench/cpu/exact.hpp"
#include "dotbench/cpu/lines.hpp"
#include "dotbench/cpu/operations.hpp"

namespace dotbench::detail::host {

// Marks an accumulator that takes its terms from a tile's x alone.
template <Summand kSummand, class Total>
struct Elementwise : Total {};

template <class T>
using NumberOf = std::conditional_t<kIsComplex<T>, RealOf<T>, T>;

// Complex elements are read as twice as many real ones, with the real parts in the even lanes.
template <Summand kSummand, class Out, class Sum, class T>
void add_summands(DotOf<Out, Sum>& total, const Tile<T>& tile) {
  using Number = NumberOf<T>;
  using Real = RealOf<Out>;
  with_vectors_for<T>([&](auto each) {
    constexpr int kCount = Lanes<Sum>::kCount;
    Lanes<Sum> lanes;
    clear(lanes);
    const auto* numbers = reinterpret_cast<const Number*>(tile.x);
    for_rows<kCount>(numbers, numbers, kParts<T> * tile.size,
                     [&](const Number* x, const Number*) DOTBENCH_INLINE_LAMBDA {
                       const WideRow<kCount, Number> row(x, each);
                       for_lanes<kCount>([&](int lane) {
                         const auto term = term_of<kSummand, Real>(static_cast<Real>(row[lane]));
                         Sum sum = lanes.get(lane);
                         sum.add(term.x, term.y);
                         lanes.set(lane, sum);
                       });
                     });
    fold<kParts<Out>, kCount>(lanes);
    for (int p = 0; p < kParts<Out>; ++p) total.parts[p].merge(lanes.get(p));
  });
}

inline bool are_zeros(const double* x, Index size) {
  return with_vectors([x, size] {
    std::uint64_t bits = 0;
    for (Index i = 0; i < size; ++i) bits |= bit_cast<std::uint64_t>(x[i]);
    return (bits & ~Format<double>::kSignBit) == 0;
  });
}

// Most tiles need no scaling.
template <class T>
void add_squares(DotOf<double, ScaledSquares>& total, const Tile<T>& tile) {
  DotOf<double, ClampedSquares> unscaled{};
  add_summands<Summand::square>(unscaled, tile);
  if (unscaled.parts[0].is_sound()) return total.parts[0].merge({0, unscaled.parts[0].sum, 0});
  if (!are_zeros(reinterpret_cast<const double*>(tile.x), kParts<T> * tile.size))
    add_summands<Summand::square>(total, tile);
}

template <Summand kSummand, class Total, class T>
void add_tile(Elementwise<kSummand, Total>& total, const Tile<T>& tile) {
  using Out = typename Total::Output;
  if constexpr (std::is_base_of_v<FixedDot<Out>, Total>) {
    using Real = RealOf<Out>;
    for (int part = 0; part < kParts<T>; ++part) {
      const auto* x = reinterpret_cast<const NumberOf<T>*>(tile.x) + part;
      add_exactly<Real>(total.parts[part % kParts<Out>], tile.size,
                        [x](Index i) { return term_of<kSummand, Real>(x[kParts<T> * i]); });
    }
  } else if constexpr (std::is_same_v<Total, NormOf<double, ScaledSquares>>) {
    add_squares(total, tile);
  } else {
    if constexpr (kMayDecline<Total>) {
      if (!has_default_float_state()) {  // Each thread has its own.
        total.parts[0] = {0, 0, std::numeric_limits<double>::infinity()};
        return;
      }
    }
    add_summands<kSummand>(total, tile);
  }
}

// The accumulators of one operation: the plain call's, and those of the exact call's two passes.
template <Summand kSummand, class T, class Out>
struct ElementTotals {
  using Element = T;
  using Plain = Elementwise<kSummand, PlainTotal<kSummand, T, Out>>;
  using Proven = Elementwise<kSummand, ProvenTotal<kSummand, Out>>;
  using Fixed =
      Elementwise<kSummand, std::conditional_t<kSummand == Summand::square,
                                               NormOf<Out, FixedSum<RealOf<Out>>>, FixedDot<Out>>>;
};

template <class T>
struct TermTotals : ElementTotals<Summand::value, T, Result<T>> {};

template <class T>
struct TermTotals<Product<T>> {
  using Element = T;
  using Plain = PlainDot<T>;
  using Proven = ProvenDot<T>;
  using Fixed = FixedDot<T>;
};

// `first` and `again` fill the empty accumulator that they are given. `first` is called just once.
template <class Totals, Rounding kRounding, class First, class Again>
auto finished(const First& first, [[maybe_unused]] const Again& again) {
  typename Totals::Plain::Output result;
  if constexpr (kRounding == Rounding::plain) {
    first(typename Totals::Plain{}).finish(result);
  } else if (!can_prove<RealOf<decltype(result)>>()) {
    first(typename Totals::Fixed{}).finish(result);
  } else if (!first(typename Totals::Proven{}).finish(result)) {
    again(typename Totals::Fixed{}).finish(result);
  }
  return result;
}

template <Summand kSummand, Rounding kRounding, class Out, class T>
Out reduce_loaded(const Terms<T>& terms, int threads) {
  require_result_type<kSummand, T, Out>();
  const auto pass = [&](auto empty) { return reduce<decltype(empty)>(terms, threads); };
  return finished<ElementTotals<kSummand, T, Out>, kRounding>(pass, pass);
}

// Calls `reduce_line(terms, threads)` with all of x.
template <class T, class ReduceLine>
auto reduce_as_one_line(const View<T>& x, int threads, const ReduceLine& reduce_line) {
  if (x.layout().rank == 1 && x.layout().strides[0] > 0)  // Nothing to merge.
    return reduce_line(Terms<T>{ViewLoader<T>(x), nullptr, x.size()}, threads);
  const View<T> merged = merge_dimensions(x, x).first;
  return reduce_line(Terms<T>{ViewLoader<T>(merged), nullptr, merged.size()}, threads);
}

template <Summand kSummand, Rounding kRounding, class Out, class T>
Out reduce_view(const View<T>& x, int threads) {
  return reduce_as_one_line(x, threads, reduce_loaded<kSummand, kRounding, Out, T>);
}

template <Summand kSummand, Rounding kRounding, class T, class Out>
void reduce_axis(const View<T>& x, int axis, Out* results, int threads) {
  using Total = std::conditional_t<kRounding == Rounding::plain, PlainTotal<kSummand, T, Out>,
                                   ProvenTotal<kSummand, Out>>;
  const Lines<T> lines = lines_along(x, axis);
  reduce_lines(ElementRule<kSummand, Total>{}, lines, lines, results, threads,
               reduce_loaded<kSummand, kRounding, Out, T>);
}

template <class Accumulator, class T, class Function>
Accumulator reduce_computed(Index count, const Function& term, int threads) {
  return merge_chunks<Accumulator, T>(count, threads, [&](Index begin, Index end) {
    alignas(64) T x[kTileSize<T>];
    alignas(64) T y[kTileSize<T>];
    Accumulator sum{};
    for (Index at = begin; at < end; at += kTileSize<T>) {
      const Index size = smaller(kTileSize<T>, end - at);
      for (Index i = 0; i < size; ++i) {
        const auto value = term(at + i);
        if constexpr (std::is_same_v<decltype(value), const T>) {
          x[i] = value;
        } else {
          x[i] = value.x;
          y[i] = value.y;
        }
      }
      add_tile(sum, Tile<T>{x, y, size, at, false});
    }
    return sum;
  });
}

template <Rounding kRounding, class Function, class Again>
auto sum_of(Index count, const Function& term, const Again& again, int threads) {
  using Value = std::decay_t<decltype(term(Index{}))>;
  static_assert(std::is_same_v<Value, std::decay_t<decltype(again(Index{}))>>,
                "again(i) returns what term(i) returned");
  using T = typename TermTotals<Value>::Element;
  require_result_type<Summand::value, T, Result<T>>();
  require_term_count(count);
  return finished<TermTotals<Value>, kRounding>(
      [&](auto empty) { return reduce_computed<decltype(empty), T>(count, term, threads); },
      [&](auto empty) { return reduce_computed<decltype(empty), T>(count, again, threads); });
}

}  // namespace dotbench::detail::host
