// The scratch of a captured call.
//
// A graph may later run on any stream, so its scratch is its own until it is gone. A call takes
// over that of an earlier call which it depends on, and otherwise gets a new one: parallel branches
// then never share.
//
// Clones and instances of a graph do share, and may run at once. So each call is three nodes: one
// takes the scratch's lock, one does the work and one gives the lock back. All are plain kernels
// joined by plain edges, whatever the length, which the program can list, update or put in the body
// of a conditional node.
#pragma once

#include <functional>

#include "own_scratch.cuh"

namespace dotbench::c {

// `context` must be current, and `stream` being captured. `use` queues the work.
void capture_with_scratch(const Context& context, cudaStream_t stream,
                          const std::function<void(OwnScratch&)>& use);

}  // namespace dotbench::c
