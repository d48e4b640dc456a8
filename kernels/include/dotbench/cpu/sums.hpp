// Sums and norms of one view, and sums of the user's own terms, through the dot's chunks and lanes.
#pragma once

#include <limits>
#include <type_traits>

#include "dotbench/core/axis.hpp"
#include "dotbench/core/summands.hpp"
#include "dotbench/cpu/exact.hpp"
#include "dotbench/cpu/operations.hpp"

namespace dotbench::detail::host {

// Marks an accumulator that takes its terms from a tile's x alone.
template <Summand kSummand, class Total>
struct Elementwise : Total {};

// Complex elements are read as twice as many real ones, with the real parts in the even lanes.
template <Summand kSummand, class Out, class Sum, class T>
void add_summands(DotOf<Out, Sum>& total, const Tile<T>& tile) {
  using Number = std::conditional_t<kIsComplex<T>, RealOf<T>, T>;
  using Real = RealOf<Out>;
  with_widest_vectors([&] {
    constexpr int kCount = Lanes<Sum>::kCount;
    Lanes<Sum> lanes;
    clear(lanes);
    const auto* numbers = reinterpret_cast<const Number*>(tile.x);
    for_rows<kCount>(numbers, numbers, kParts<T> * tile.size, [&](const Number* x, const Number*) {
      for_lanes<kCount>([&](int lane) {
        const auto term = term_of<kSummand, Real>(static_cast<Real>(widen(x[lane])));
        Sum sum = lanes.get(lane);
        sum.add(term.x, term.y);
        lanes.set(lane, sum);
      });
    });
    fold<kParts<Out>, kCount>(lanes);
    for (int p = 0; p < kParts<Out>; ++p) total.parts[p].merge(lanes.get(p));
  });
}

template <Summand kSummand, class Total, class T>
void add_tile(Elementwise<kSummand, Total>& total, const Tile<T>& tile) {
  using Out = typename Total::Output;
  if constexpr (std::is_base_of_v<FixedDot<Out>, Total>) {
    for (Index i = 0; i < tile.size; ++i) {
      for (int which = 0; which < kTermsPerElement<kSummand, T>; ++which) {
        total.add(term_of<kSummand, Out>(tile.x[i], which));
      }
    }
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
Out reduce_loaded(const ViewLoader<T>& x, Index size, int threads) {
  require_result_type<kSummand, T, Out>();
  const auto pass = [&](auto empty) {
    return reduce<decltype(empty)>(Terms<T>{x, nullptr, size}, threads);
  };
  return finished<ElementTotals<kSummand, T, Out>, kRounding>(pass, pass);
}

template <Summand kSummand, Rounding kRounding, class Out, class T>
Out reduce_view(const View<T>& x, int threads) {
  const View<T> merged = merge_dimensions(x, x).first;
  return reduce_loaded<kSummand, kRounding, Out>(ViewLoader<T>(merged), merged.size(), threads);
}

// Each result is `reduce_line(loader, size, threads)` of a line along the axis.
template <class T, class Out, class ReduceLine>
void reduce_lines(const View<T>& x, int axis, Out* results, int threads,
                  const ReduceLine& reduce_line) {
  const Lines<T> lines = lines_along(x, axis);
  const Index size = lines.first.size();
  for_each_row<T>(lines.starts.size(), size, threads, [&](Index row, int row_threads) {
    const ViewLoader<T> line(lines.first.data() + lines.starts.offset_of(row),
                             lines.first.layout());
    results[row] = reduce_line(line, size, row_threads);
  });
}

template <Summand kSummand, Rounding kRounding, class T, class Out>
void reduce_axis(const View<T>& x, int axis, Out* results, int threads) {
  reduce_lines(x, axis, results, threads, [](const ViewLoader<T>& line, Index size, int allowed) {
    return reduce_loaded<kSummand, kRounding, Out>(line, size, allowed);
  });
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
