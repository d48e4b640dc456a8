// The scratch of a stream that is not being captured. Its calls run in turn, so one serves all.
#pragma once

#include <memory>
#include <mutex>

#include "own_scratch.cuh"

namespace dotbench::c {

struct StreamSlot {
  std::mutex mutex;  // Held while a call is queued.
  std::unique_ptr<OwnScratch> space;
  // Only if several streams share the slot. Each use waits for this event, and then records it.
  cudaEvent_t last_use = nullptr;
};

// `context` must be current. The slot has its scratch.
StreamSlot& stream_slot(const Context& context, cudaStream_t stream);

}  // namespace dotbench::c
