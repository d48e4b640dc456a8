// Many reductions in one launch. A short row gets a few lanes, a long one a block, and when rows
// are too few to fill the GPU, several blocks. No block waits: the last to arrive adds the row's
// totals in index order, and a row that the fast pass declines is redone by the block that has it.
#pragma once

#include "dotbench/core/rows.hpp"
#include "dotbench/gpu/block_reduce.cuh"
#include "dotbench/gpu/fixed_point.cuh"
#include "dotbench/gpu/launch.cuh"
#include "dotbench/gpu/mailbox.cuh"

namespace dotbench::detail {

// Returns true in the block whose thread 0 then has the row's total.
template <class Accumulator>
__device__ bool merge_splits(Accumulator& total, Index row, int splits, ScratchState* state) {
  Word* const slots = &state->slots[0][row * splits];
  if (threadIdx.x == 0) Mailbox<Accumulator>{slots + blockIdx.x % splits}.post(total);
  if (!arrives_last(&state->arrivals[row], splits)) return false;
  total = {};
  for (int split = threadIdx.x; split < splits; split += blockDim.x) {
    Accumulator theirs{};
    Mailbox<Accumulator>{slots + split}.collect(theirs, 1);  // Posted before its block arrived.
    total.merge(theirs);
  }
  total = block_reduce<kBlockThreads>(total);
  return true;
}

template <class Accumulator, class Source>
__global__ void __launch_bounds__(kBlockThreads, sizeof(Accumulator) > 4 ? 3 : 4)
    reduce_rows_kernel(RowSources<Source> rows, typename Accumulator::Output* results,
                       ScratchState* state) {
  const auto [team, splits] = rows.plan;
  const RowPlace place = rows.place_of(blockIdx.x, threadIdx.x);
  const Index row = place.row();
  const bool leader = place.slice.member == 0;

  Accumulator total{};
  if (row < rows.count) {
    rows[row].template for_each<kMostInFlight>(place.slice,
                                               [&](const auto& term) { total.add(term); });
  }
  total = team <= kWarpSize ? warp_reduce(total, team) : block_reduce<kBlockThreads>(total);
  // Slots that an expired call left behind would pass for this call's.
  const bool spoilt = splits > 1 && load_word(&state->report.expired) != 0;
  if (splits > 1 && !merge_splits(total, row, splits, state)) return;

  bool declined = false;
  if (leader && row < rows.count) {
    typename Accumulator::Output output = Accumulator::failure();
    declined = !spoilt && !total.finish(output);
    results[row] = output;
  }

  if constexpr (kMayDecline<Accumulator>) {
    __shared__ bool redo[kBlockThreads];
    if (leader) redo[place.local_row] = declined;
    if (!__syncthreads_or(declined)) return;
    for (int r = 0; r < kBlockThreads / team; ++r) {
      const Index declined_row = place.first_row + r;
      if (!redo[r]) continue;
      redo_exactly<Accumulator>(rows[declined_row], false, state, &results[declined_row]);
    }
  }
}

template <class Accumulator, class Source>
void reduce_rows(const RowSources<Source>& rows, typename Accumulator::Output* results,
                 gpu::Scratch& scratch, cudaStream_t stream) {
  launch(reduce_rows_kernel<Accumulator, Source>, {rows.blocks()}, false, stream, rows, results,
         ScratchAccess::state(scratch));
}

}  // namespace dotbench::detail
