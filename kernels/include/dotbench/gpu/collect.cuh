// How a reduction ends: the posted totals are merged in a fixed order, and the result is written.
#pragma once

#include "dotbench/gpu/block_reduce.cuh"
#include "dotbench/gpu/mailbox.cuh"

namespace dotbench::detail {

// The totals that one thread polls at a time, as far as its registers go.
template <class Accumulator>
inline constexpr int kPolledTogether = Mailbox<Accumulator>::kWords <= 3 ? 4 : 2;

// Merges one of `members` equal shares of `count` totals. Returns false if one never came, or
// may have been left behind by an expired call.
template <bool kOwnSectors = false, class Accumulator>
__device__ bool merge_posted(Accumulator& total, ScratchState* state, int first_slot, int count,
                             int member, int members, int max_polls) {
  constexpr int kTogether = kPolledTogether<Accumulator>;
  const Word expired_before = load_word(&state->report.expired);
  bool complete = true;
#pragma unroll 1
  for (int at = member; at < count && complete; at += kTogether * members) {
    const auto first = Mailbox<Accumulator, kOwnSectors>::in_slot(state, afresh(first_slot + at));
    complete = first.template collect_each<kTogether>(
        count - at, members, max_polls, [&](const Accumulator& theirs) { total.merge(theirs); });
  }
  return complete && expired_before == 0;
}

// A late block may still post, so until the host has checked the scratch, every later call that
// needs the scratch fails too.
template <class Accumulator>
__device__ void give_up(typename Accumulator::Output* result, ScratchState* state) {
  store_word(&state->report.expired, 1);
  *result = Accumulator::failure();
}

// Writes the result, unless the accumulator declines to vouch for it. Returns whether it declined.
template <class Accumulator>
__device__ bool deliver(const Accumulator& total, bool complete,
                        typename Accumulator::Output* result, ScratchState* state) {
  typename Accumulator::Output output;
  if (!complete) {
    give_up<Accumulator>(result, state);
  } else if (total.finish(output)) {
    *result = output;
  } else {
    return true;
  }
  return false;
}

}  // namespace dotbench::detail
