// Many reductions in one launch. A short row gets a few lanes, a long one a block, and when rows
// are too few to fill the GPU, several blocks. No block waits: the last to arrive adds the row's
// totals in index order, and a row that the fast pass declines is redone by the block that has it.
#pragma once

#include <climits>

#include "dotbench/core/rows.hpp"
#include "dotbench/gpu/block_reduce.cuh"
#include "dotbench/gpu/fixed_point.cuh"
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
  const int team_bits = __ffs(team) - 1;
  const int rows_per_block = kBlockThreads >> team_bits;
  const Index first_row = Index{blockIdx.x / splits} * rows_per_block;
  const int local_row = threadIdx.x >> team_bits;
  const int member = threadIdx.x & (team - 1);
  const Index row = first_row + local_row;

  Accumulator total{};
  if (row < rows.count) {
    const Seat seat{member, team, static_cast<int>(blockIdx.x % splits), splits, kMostInFlight};
    rows[row].template for_each<kMostInFlight>(seat, [&](const auto& term) { total.add(term); });
  }
  total = team <= kWarpSize ? warp_reduce(total, team) : block_reduce<kBlockThreads>(total);
  // Slots that an expired call left behind would pass for this call's.
  const bool spoilt = splits > 1 && load_word(&state->report.expired) != 0;
  if (splits > 1 && !merge_splits(total, row, splits, state)) return;

  bool declined = false;
  if (member == 0 && row < rows.count) {
    typename Accumulator::Output output = Accumulator::failure();
    declined = !spoilt && !total.finish(output);
    results[row] = output;
  }

  if constexpr (kMayDecline<Accumulator>) {
    __shared__ bool redo[kBlockThreads];
    if (member == 0) redo[local_row] = declined;
    if (!__syncthreads_or(declined)) return;
    for (int r = 0; r < rows_per_block; ++r) {
      if (redo[r]) redo_exactly(rows[first_row + r], false, state, &results[first_row + r]);
    }
  }
}

template <class Accumulator, class Source>
void reduce_rows(const RowSources<Source>& rows, typename Accumulator::Output* results,
                 gpu::Scratch& scratch, cudaStream_t stream) {
  const Index blocks = divide_up(rows.count, kBlockThreads / rows.plan.team) * rows.plan.splits;
  if (blocks > INT_MAX) throw LayoutError("dimension 0 has more rows than one launch can take");
  const cudaLaunchConfig_t config{
      dim3(static_cast<unsigned>(blocks)), dim3(kBlockThreads), 0, stream, nullptr, 0};
  DOTBENCH_CUDA(cudaLaunchKernelEx(&config, reduce_rows_kernel<Accumulator, Source>, rows, results,
                                   ScratchAccess::state(scratch)));
}

}  // namespace dotbench::detail
