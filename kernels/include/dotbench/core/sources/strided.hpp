// Two vectors of any strides and alignments, an element at a time. Tiles could read them too, but
// its index arithmetic and bounds checks are a tenth of a short call.
#pragma once

#include "dotbench/core/sources/source.hpp"

namespace dotbench::detail {

template <class T, bool kPair = true>
struct Strided {
  using Element = T;
  // The loads that stand for one pack, in as many registers.
  static constexpr int kWidth = smaller<int>(16 / sizeof(T), 4);
  // The loads in flight where each needs a bounds check.
  static constexpr int kChecked = 2 * kWidth;

  Operands<T, kPair> operands;
  Index length, x_step, y_step;

  Strided(const View<T>& x, const View<T>& y, bool conjugate)
      : operands{x.data(), y.data(), conjugate},
        length(x.size()),
        x_step(x.layout().strides[0]),
        y_step(y.layout().strides[0]) {}

  Index size() const { return length; }
  Demand demand() const {
    return {divide_up(length, kWidth), bytes_pulled<T, kPair>(length, x_step, y_step), false};
  }
  Index share(Index team) const { return length / team + kMostInFlight * kWidth + kChecked; }

  // Hands over the terms that a loaded one stands for. A source that adapts this one may hide it.
  template <class Add>
  DOTBENCH_HOST_DEVICE static void expand(const Term<T>& loaded, Add&& add) {
    add(loaded);
  }

  template <int kInFlight, class Add>
  DOTBENCH_HOST_DEVICE void for_each(const ThreadSlice& slice, Add&& add) const {
    constexpr int kUnchecked = kInFlight * kWidth;
    const int wanted = slice.depth * kWidth;
    Index whole = 0;
    if constexpr (kUnchecked > kChecked) {
      const int span = kUnchecked * slice.width;
      if (wanted > kChecked) whole = length - length % span;
      walk<kUnchecked, false>(slice.group * span, whole, span, slice, add);
    }
    // The last groups had the fewest whole spans, so they start on the rest.
    const int span = smaller(wanted, kChecked) * slice.width;
    walk<smaller(kUnchecked, kChecked), true>(whole + (slice.groups - 1 - slice.group) * span,
                                              length, span, slice, add);
  }

 private:
  // The thread's group takes `span` elements from `start`, and then takes turns with the others.
  template <int kCount, bool kCheck, class Add>
  DOTBENCH_HOST_DEVICE void walk(Index start, Index end, int span, const ThreadSlice& slice,
                                 Add&& add) const {
    const auto inside = [&](int j, int count) {
      return !kCheck || j == 0 || j * slice.width < count;
    };
    const auto fetch = [&](Index first) {
      Batch<T, kCount> batch{};
      batch.count = static_cast<int>(smaller<Index>(end - first, span));
      Operands<T, kPair> next = operands;
      next.x += first * x_step;
      next.y += first * y_step;
      DOTBENCH_UNROLL()
      for (int j = 0; j < kCount; ++j) {
        if (inside(j, batch.count)) batch.of[j] = next.at(0, 0);
        advance(next.x, slice.width * x_step);
        if constexpr (kPair) advance(next.y, slice.width * y_step);
      }
      return batch;
    };
    const auto use = [&](const Batch<T, kCount>& batch, Index first) {
      DOTBENCH_UNROLL()
      for (int j = 0; j < kCount; ++j) {
        if (!inside(j, batch.count)) continue;
        add(operands.term(batch.of[j].x, batch.of[j].y, first + j * slice.width));
      }
    };
    fetch_then_use(start + slice.member, end, slice.groups * span, fetch, use);
  }
};

}  // namespace dotbench::detail
