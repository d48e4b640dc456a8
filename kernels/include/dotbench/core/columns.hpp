// Many dots whose rows are interleaved, as in a column-major matrix times one vector. A thread
// takes a few neighbouring rows in one load, so that threads run across the results.
#pragma once

#include <type_traits>

#include "dotbench/core/launch_plan.hpp"
#include "dotbench/core/sources/packs.hpp"
#include "dotbench/core/sources/strided.hpp"

namespace dotbench::detail {

// The rows of one thread: a bundle. Past the last row there are none.
struct Bundle {
  Index first_row;
  int rows;
};

// A run is the rows along the last dimension of the starts. They share their y, unless with kOwnY
// its rows are interleaved too.
template <class T, bool kPair = true, bool kOwnY = false>
struct Columns {
  // Each row of a bundle needs an accumulator in registers.
  static constexpr int kWidth = smaller<int>(16 / sizeof(T), 4);

  Strided<T, kPair> first;
  Layout x_starts, y_starts;
  Index run;
  Both<Index> row_step;  // From one row of a run to the next.
  Index bundles_per_run;
  Index bundles;

  Columns(const View<T>& x, const View<T>& y, const Layout& x_starts, const Layout& y_starts,
          bool conjugate)
      : first(x, y, conjugate),
        x_starts(x_starts),
        y_starts(y_starts),
        run(x_starts.shape[x_starts.rank - 1]),
        row_step{x_starts.strides[x_starts.rank - 1], y_starts.strides[y_starts.rank - 1]},
        bundles_per_run(divide_up(run, kWidth)),
        bundles(x_starts.size() / run * bundles_per_run) {}

  DOTBENCH_HOST_DEVICE Bundle bundle(Index which) const {
    if (which >= bundles) return {0, 0};
    const Index runs_before =
        __builtin_expect(which < bundles_per_run, 1) ? 0 : which / bundles_per_run;
    const Index within = (which - runs_before * bundles_per_run) * kWidth;
    return {runs_before * run + within, static_cast<int>(smaller<Index>(run - within, kWidth))};
  }

  // Calls `add(k, term)` with the slice's share of the bundle's row k. A bundle of fewer rows than
  // kWidth repeats its last. With kPadded, terms of zero spare a check at the end of the rows.
  template <int kInFlight, bool kPadded = true, class Add>
  DOTBENCH_HOST_DEVICE void for_each(const Bundle& mine, const ThreadSlice& slice,
                                     Add&& add) const {
    if (mine.rows == 0) return;
    const Both<Index> start = starts_of(mine.first_row, x_starts, y_starts);
    const Both<const T*> from{first.operands.x + start.x, first.operands.y + start.y};
    const auto is_packed = [&](const T* start, Index across, Index along) {
      return mine.rows == kWidth && across == 1 && along % kWidth == 0 &&
             reinterpret_cast<std::uintptr_t>(start) % sizeof(Loaded) == 0;
    };
    const bool packed = is_packed(from.x, row_step.x, first.x_step) &&
                        (!kOwnY || is_packed(from.y, row_step.y, first.y_step));
    if (__builtin_expect(kWidth == 1 || packed, 1)) {
      const auto whole = [](const T* at, Index /*across*/) {
        return load_once(reinterpret_cast<const Loaded*>(at));
      };
      // A bundle of y takes as many registers as one of x.
      return walk<kInFlight / (kOwnY ? 2 : 1), kPadded>(from, slice, whole, add);
    }
    const auto one_by_one = [&](const T* at, Index across) {
      T elements[kWidth];
      DOTBENCH_UNROLL()
      for (int k = 0; k < kWidth; ++k) {
        elements[k] = load(at);
        advance(at, k + 1 < mine.rows ? across : 0);
      }
      return bit_cast<Loaded>(elements);
    };
    walk<2, kPadded>(from, slice, one_by_one, add);
  }

 private:
  using Loaded = Pack<T, kWidth>;

  template <int kInFlight, bool kPadded, class Load, class Add>
  DOTBENCH_HOST_DEVICE void walk(Both<const T*> from, const ThreadSlice& slice,
                                 const Load& load_bundle, Add&& add) const {
    struct Fetched {
      Loaded x[kInFlight];
      std::conditional_t<kOwnY, Loaded, T> y[kInFlight];
    };
    const int span = kInFlight * slice.width;
    const auto fetch = [&](Index at) {
      Fetched fetched{};
      const int count = static_cast<int>(smaller<Index>(first.length - at, span));
      Both<const T*> next{from.x + at * first.x_step, from.y + at * first.y_step};
      DOTBENCH_UNROLL()
      for (int j = 0; j < kInFlight; ++j) {
        if (j == 0 || j * slice.width < count) {
          fetched.x[j] = load_bundle(next.x, row_step.x);
          if constexpr (kOwnY) {
            fetched.y[j] = load_bundle(next.y, row_step.y);
          } else if constexpr (kPair) {
            fetched.y[j] = load(next.y);
          }
        }
        advance(next.x, slice.width * first.x_step);
        if constexpr (kPair) advance(next.y, slice.width * first.y_step);
      }
      return fetched;
    };
    const auto use = [&](const Fetched& fetched, Index at) {
      DOTBENCH_UNROLL()
      for (int j = 0; j < kInFlight; ++j) {
        if (!kPadded && j > 0 && at + j * slice.width >= first.length) break;
        DOTBENCH_UNROLL()
        for (int k = 0; k < kWidth; ++k) {
          const T x = fetched.x[j][k];
          const Index position = at + j * slice.width;
          if constexpr (kOwnY) {
            add(k, first.operands.term(x, fetched.y[j][k], position));
          } else if constexpr (kPair) {
            add(k, first.operands.term(x, fetched.y[j], position));
          } else {
            add(k, Term<T>{x, x, position});
          }
        }
      }
    };
    fetch_then_use(slice.group * span + slice.member, first.length, slice.groups * span, fetch,
                   use);
  }
};

}  // namespace dotbench::detail
