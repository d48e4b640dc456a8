// Any two views of one shape, an element at a time. Each run along the last dimension is cut into
// tiles, and a few neighbouring threads share a tile, so one division serves kDepth elements.
#pragma once

#include "dotbench/core/sources/source.hpp"

namespace dotbench::detail {

template <class T, bool kPair = true>
struct Tiles {
  using Element = T;
  static constexpr int kDepth = sizeof(T) == 16 ? 4 : 8;

  Operands<T, kPair> operands;
  Layout x_runs, y_runs;  // Where each run starts.
  Index length, x_step, y_step;
  Index tiles_per_run;
  Index shares;  // Tiles times lanes.
  int lane_bits = 0;

  Tiles(const View<T>& x, const View<T>& y, bool conjugate, int most_lanes = 32)
      : operands{x.data(), y.data(), conjugate}, x_runs(x.layout()), y_runs(y.layout()) {
    const int last = x_runs.rank - 1;
    length = x_runs.shape[last];
    x_step = x_runs.strides[last];
    y_step = y_runs.strides[last];
    x_runs.rank = y_runs.rank = last;
    while ((2 << lane_bits) <= most_lanes && (kDepth << lane_bits) < length) ++lane_bits;
    tiles_per_run = divide_up(length, kDepth << lane_bits);
    shares = (x_runs.size() * tiles_per_run) << lane_bits;
  }

  Index size() const { return x_runs.size() * length; }
  Demand demand() const { return {shares, bytes_pulled<T, kPair>(size(), x_step, y_step), true}; }
  Index share(Index team) const { return divide_up(shares, team) * kDepth; }

  template <int kInFlight, class Add>
  DOTBENCH_HOST_DEVICE void for_each(const ThreadSlice& slice, Add&& add) const {
    const int lanes = 1 << lane_bits;
    const auto fetch = [&](Index mine) {
      Index tile = mine >> lane_bits;
      Index run = 0, x_at = 0, y_at = 0;
      if (x_runs.rank > 0) {
        run = tile / tiles_per_run;
        tile -= run * tiles_per_run;
        x_at = x_runs.offset_of(run);
        y_at = y_runs.offset_of(run);
      }
      const Index first = tile * kDepth * lanes + (mine & (lanes - 1));
      Batch<T, kDepth> batch{};
      batch.count =
          static_cast<int>(smaller<Index>((length - first + lanes - 1) >> lane_bits, kDepth));
      batch.position = run * length + first;
      x_at += first * x_step;
      y_at += first * y_step;
      DOTBENCH_UNROLL()
      for (int j = 0; j < kDepth; ++j) {
        if (j < batch.count) batch.of[j] = operands.at(x_at, y_at);
        x_at += lanes * x_step;
        y_at += lanes * y_step;
      }
      return batch;
    };
    fetch_then_use(slice.rank(), shares, slice.team(), fetch,
                   [&](const auto& batch, Index /*mine*/) {
                     DOTBENCH_UNROLL()
                     for (int j = 0; j < kDepth; ++j) {
                       if (j >= batch.count) break;
                       add(operands.term(batch.of[j].x, batch.of[j].y, batch.position + j * lanes));
                     }
                   });
  }
};

}  // namespace dotbench::detail
