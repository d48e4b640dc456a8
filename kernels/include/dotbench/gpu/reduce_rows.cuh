// Many reductions in one launch. A short row gets a few lanes, a long one a block, and when rows
// are too few to fill the GPU, several blocks. A row that the fast pass declines is redone by the
// block that has it.
#pragma once

#include "dotbench/core/rows.hpp"
#include "dotbench/gpu/block_reduce.cuh"
#include "dotbench/gpu/early_start.cuh"
#include "dotbench/gpu/fixed_point.cuh"
#include "dotbench/gpu/splits.cuh"

namespace dotbench::detail {

template <class Accumulator, class Source>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    reduce_rows_kernel(RowSources<Source> rows, typename Accumulator::Output* results,
                       ScratchState* state) {
  const auto [team, splits] = rows.plan;
  RowPlace place = rows.place_of(blockIdx.x, threadIdx.x);
  wait_for_earlier_kernels();
  const Splits split(state, place.row(), splits);

  Accumulator total{};
  if (place.row() < rows.count) {
    rows[place.row()].template for_each<kMostInFlight>(place.slice,
                                                       [&](const auto& term) { total.add(term); });
  }
  place = rows.place_of(afresh(blockIdx.x), afresh(threadIdx.x));
  const Index row = place.row();
  const bool leader = place.slice.member == 0;
  total = team <= kWarpSize ? warp_reduce(total, team) : block_reduce<kBlockThreads>(total);
  bool complete = true;
  if (splits > 1) {
    const int slot = static_cast<int>(row) * splits;
    if (leader) split.post(total, slot + place.slice.group);
    if (!split.block_collects()) return;
    total = {};
    complete = __syncthreads_and(split.collect(total, slot, threadIdx.x, kBlockThreads));
    total = block_reduce<kBlockThreads>(total);
  }
  const bool declined = leader && row < rows.count &&
                        deliver(ending(total, rows.first), complete, &results[row], state);

  if constexpr (kMayDecline<Accumulator>) {
    __shared__ bool redo[kBlockThreads];
    if (leader) redo[place.local_row] = declined;
    if (!__syncthreads_or(declined)) return;
    for (int r = 0; r < kBlockThreads / team; ++r) {
      const Index declined_row = place.first_row + r;
      if (!redo[r]) continue;
      redo_exactly<Accumulator>(rows[declined_row], {}, state, &results[declined_row]);
    }
  }
}

template <class Accumulator, class Source>
void reduce_rows(const RowSources<Source>& rows, typename Accumulator::Output* results,
                 gpu::Scratch& scratch, cudaStream_t stream) {
  launch_early(reduce_rows_kernel<Accumulator, Source>, {rows.blocks()}, scratch, stream, rows,
               results, ScratchAccess::state(scratch));
}

}  // namespace dotbench::detail
