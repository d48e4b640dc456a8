// Many reductions whose rows are interleaved. A block takes a tile of neighbouring bundles, and its
// threads run across the tile first and then along the rows. When tiles are too few to fill the
// GPU, several blocks split each. A declined row is redone by the block that has its total.
#pragma once

#include "dotbench/core/adapted.hpp"
#include "dotbench/core/rows.hpp"
#include "dotbench/gpu/block_reduce.cuh"
#include "dotbench/gpu/early_start.cuh"
#include "dotbench/gpu/fixed_point.cuh"
#include "dotbench/gpu/splits.cuh"

namespace dotbench::detail {

template <class Accumulator, class Source, class Loads>
__global__ void __launch_bounds__(kMaxThreads, 1)
    reduce_columns_kernel(ColumnSources<Source, Loads> rows, typename Accumulator::Output* results,
                          ScratchState* state) {
  constexpr int kWidth = Loads::kWidth;
  // Sums in one float leave the registers for twice as many loads.
  constexpr int kInFlight = sizeof(Accumulator) == 4 ? 2 * kMostInFlight : kMostInFlight;
  __shared__ Unconstructed<Accumulator, kMostPartials * kWidth> storage;
  Accumulator* const partial = storage.data();
  __shared__ bool redo[kMostPartials * kWidth];
  const int thread = threadIdx.x, threads = blockDim.x, across = rows.plan.across;
  ColumnPlace place = rows.place_of(blockIdx.x, thread);
  const int splits = rows.plan.splits;
  wait_for_earlier_kernels();
  const Splits split(state, place.tile, splits);

  Accumulator totals[kWidth] = {};
  rows.loads.template for_each<kInFlight, !kCountsZeros<Accumulator>>(
      rows.bundle(place.tile, place.lane), place.slice, [&](int k, const auto& loaded) {
        Source::expand(loaded, [&](const auto& term) { totals[k].add(term); });
      });
  place = rows.place_of(afresh(blockIdx.x), afresh(thread));
#pragma unroll 1
  for (int distance = kWarpSize / 2; distance >= across; distance /= 2) {
#pragma unroll
    for (Accumulator& total : totals) total.merge(shuffled_down(total, distance));
  }

  // From here on, `lanes` neighbouring threads hold the partial sums of one row.
  const int lanes = rows.collectors();
  const int lane_bits = log2_of(lanes);
  const int partials = across * kWidth * lanes;
  if (thread % kWarpSize < across) {
#pragma unroll
    for (int k = 0; k < kWidth; ++k) {
      const int group = thread >> log2_of(larger(across, kWarpSize));
      partial[(place.lane * kWidth + k) * lanes + group] = totals[k];
    }
  }
  const bool collects = split.block_collects();

  const auto row_at = [&](int local_row) {
    const Bundle bundle = rows.bundle(place.tile, local_row / kWidth);
    return local_row % kWidth < bundle.rows ? bundle.first_row + local_row % kWidth : -1;
  };
  bool any_declined = false;
#pragma unroll 1
  for (int at = thread; at - thread % kWarpSize < partials; at += threads) {
    const int local_row = at >> lane_bits, lane = at & (lanes - 1);
    const Index row = at < partials ? row_at(local_row) : -1;
    Accumulator total = warp_reduce(row < 0 ? Accumulator{} : partial[at], lanes);
    bool complete = true;
    if (splits > 1) {
      const int slot = (place.tile * across * kWidth + local_row) * splits;
      if (row >= 0 && lane == 0) split.post(total, slot + place.slice.group);
      if (!collects) continue;
      total = {};
      complete = __all_sync(0xffffffff, row < 0 || split.collect(total, slot, lane, lanes));
      total = warp_reduce(total, lanes);
    }
    if (at >= partials || lane != 0) continue;
    const bool declined =
        row >= 0 && deliver(ending(total, rows.first), complete, &results[row], state);
    if constexpr (kMayDecline<Accumulator>) redo[local_row] = declined;
    any_declined |= declined;
  }

  if constexpr (kMayDecline<Accumulator>) {
    if (!__syncthreads_or(any_declined)) return;
#pragma unroll 1
    for (int local_row = 0; local_row < across * kWidth; ++local_row) {
      if (!redo[local_row]) continue;
      const Index row = row_at(local_row);
      redo_exactly<Accumulator>(rows[row], {}, state, &results[row]);
    }
  }
}

template <class Accumulator, class Source, class Loads>
void reduce_rows(const ColumnSources<Source, Loads>& rows, typename Accumulator::Output* results,
                 gpu::Scratch& scratch, cudaStream_t stream) {
  launch_early(reduce_columns_kernel<Accumulator, Source, Loads>, rows.shape(), scratch, stream,
               rows, results, ScratchAccess::state(scratch));
}

}  // namespace dotbench::detail
