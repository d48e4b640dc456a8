// Joins the blocks that split a row, or a tile of rows. Each takes a ticket as it starts and posts
// its totals as it ends. The last to start collects them in index order, so it waits only for
// blocks that are already running.
#pragma once

#include "dotbench/gpu/collect.cuh"

namespace dotbench::detail {

class Splits {
 public:
  // The block's loads hide this trip to memory. The count wraps to zero for the next call.
  __device__ Splits(ScratchState* state, Index which, int count) : state_(state), count_(count) {
    if (count > 1 && threadIdx.x == 0) ticket_ = atomicInc(&state->arrivals[which], count - 1);
  }

  // A barrier: the whole block must call.
  __device__ bool block_collects() const { return __syncthreads_or(ticket_ == count_ - 1) != 0; }

  template <class Accumulator>
  __device__ void post(const Accumulator& total, int slot) const {
    Mailbox<Accumulator>::in_slot(state_, slot).post(total);
  }

  template <class Accumulator>
  __device__ bool collect(Accumulator& total, int first_slot, int member, int members) const {
    return merge_posted(total, state_, first_slot, count_, member, members, kMaxPolls);
  }

 private:
  ScratchState* state_;
  int count_;
  int ticket_ = -1;
};

}  // namespace dotbench::detail
