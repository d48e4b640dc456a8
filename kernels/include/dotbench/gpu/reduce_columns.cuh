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

// Turns the totals of a block's threads into the results of its tile. Rows are numbered within the
// tile here. The whole block must call.
template <class Accumulator, class Source, class Loads>
struct TileEnding {
  static constexpr int kWidth = Loads::kWidth;
  static_assert(kMostPartials >= kBlockThreads);

  const ColumnSources<Source, Loads>& rows;
  ColumnPlace place;
  typename Accumulator::Output* results;
  ScratchState* state;
  Accumulator* partial;  // Both are in shared memory.
  bool* redo;
  bool any_declined = false;

  // A thread has whole rows. If they are short, passing them on would take most of the time.
  __device__ void finish_own(const Accumulator* totals) {
    const Bundle mine = rows.bundle(place.tile, place.lane);
#pragma unroll
    for (int k = 0; k < kWidth; ++k) {
      if (k < mine.rows) finish(totals[k], true, place.lane * kWidth + k, mine.first_row + k);
    }
  }

  // The members of a team take its rows in turn, and merge them in the order of warp_reduce().
  __device__ void finish_wide(const Accumulator* totals) {
#pragma unroll
    for (int k = 0; k < kWidth; ++k) partial[k * kBlockThreads + threadIdx.x] = totals[k];
    __syncthreads();
    const int across = rows.plan.across;
    const Bundle mine = rows.bundle(place.tile, place.lane);
#pragma unroll 1
    for (int k = place.slice.member; k < kWidth; k += rows.plan.team) {
      Accumulator* const of_team = &partial[k * kBlockThreads + place.lane];
#pragma unroll 1
      for (int distance = kBlockThreads / 2; distance >= across; distance /= 2) {
#pragma unroll 1
        for (int at = 0; at < distance; at += across) of_team[at].merge(of_team[at + distance]);
      }
      finish(*of_team, true, place.lane * kWidth + k, k < mine.rows ? mine.first_row + k : -1);
    }
  }

  // A team is merged within each warp, then across the warps, and then across the splits.
  __device__ void finish_narrow(Accumulator* totals, const Splits& split) {
    const int thread = threadIdx.x, across = rows.plan.across, splits = rows.plan.splits;
#pragma unroll 1
    for (int distance = kWarpSize / 2; distance >= across; distance /= 2) {
#pragma unroll
      for (int k = 0; k < kWidth; ++k) totals[k].merge(shuffled_down(totals[k], distance));
    }

    // From here on, `lanes` neighbouring threads hold the partial sums of one row.
    const int lanes = rows.collectors();
    const int lane_bits = log2_of(lanes);
    const int partials = across * kWidth * lanes;
    if (thread % kWarpSize < across) {
#pragma unroll
      for (int k = 0; k < kWidth; ++k) {
        partial[(place.lane * kWidth + k) * lanes + thread / kWarpSize] = totals[k];
      }
    }
    const bool collects = split.block_collects();
#pragma unroll 1
    for (int at = thread; at - thread % kWarpSize < partials; at += blockDim.x) {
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
      if (at < partials && lane == 0) finish(total, complete, local_row, row);
    }
  }

  __device__ void redo_declined() const {
    if (!__syncthreads_or(any_declined)) return;
#pragma unroll 1
    for (int local_row = 0; local_row < rows.plan.across * kWidth; ++local_row) {
      if (!redo[local_row]) continue;
      const Index row = row_at(local_row);
      redo_exactly<Accumulator>(rows[row], {}, state, &results[row]);
    }
  }

  // -1 past the last row.
  __device__ Index row_at(int local_row) const {
    const Bundle bundle = rows.bundle(place.tile, local_row / kWidth);
    return local_row % kWidth < bundle.rows ? bundle.first_row + local_row % kWidth : -1;
  }

  __device__ void finish(const Accumulator& total, bool complete, int local_row, Index row) {
    const bool declined =
        row >= 0 && deliver(ending(total, rows.first), complete, &results[row], state);
    if constexpr (kMayDecline<Accumulator>) redo[local_row] = declined;
    any_declined |= declined;
  }
};

template <class Accumulator, class Source, class Loads>
__global__ void __launch_bounds__(kMaxThreads, 1)
    reduce_columns_kernel(ColumnSources<Source, Loads> rows, typename Accumulator::Output* results,
                          ScratchState* state) {
  constexpr int kWidth = Loads::kWidth;
  // Sums in one float leave the registers for twice as many loads.
  constexpr int kInFlight = sizeof(Accumulator) == 4 ? 2 * kMostInFlight : kMostInFlight;
  __shared__ Unconstructed<Accumulator, kMostPartials * kWidth> storage;
  __shared__ bool redo[kMostPartials * kWidth];
  ColumnPlace place = rows.place_of(blockIdx.x, threadIdx.x);
  wait_for_earlier_kernels();
  const Splits split(state, place.tile, rows.plan.splits);

  Accumulator totals[kWidth] = {};
  rows.loads.template for_each<kInFlight, !kCountsZeros<Accumulator>>(
      rows.bundle(place.tile, place.lane), place.slice, [&](int k, const auto& loaded) {
        Source::expand(loaded, [&](const auto& term) { totals[k].add(term); });
      });
  place = rows.place_of(afresh(blockIdx.x), afresh(threadIdx.x));

  TileEnding<Accumulator, Source, Loads> tile{rows, place, results, state, storage.data(), redo};
  // Rounding a bundle of proven sums at once would spill registers.
  if constexpr (!kMayDecline<Accumulator>) {
    if (rows.plan.team == 1) return tile.finish_own(totals);
  }
  rows.plan.is_wide() ? tile.finish_wide(totals) : tile.finish_narrow(totals, split);
  if constexpr (kMayDecline<Accumulator>) tile.redo_declined();
}

template <class Accumulator, class Source, class Loads>
void reduce_rows(const ColumnSources<Source, Loads>& rows, typename Accumulator::Output* results,
                 gpu::Scratch& scratch, cudaStream_t stream) {
  launch_early(reduce_columns_kernel<Accumulator, Source, Loads>, rows.shape(), scratch, stream,
               rows, results, ScratchAccess::state(scratch));
}

}  // namespace dotbench::detail
