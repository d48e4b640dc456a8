#pragma once

#include "model/call.hpp"

namespace dotbench::bench {

// Takes the inputs of a call out of every core's caches.
void evict_inputs(const Call& call);

// Brings short inputs back into this core's first-level cache, which judging the last call has
// used.
void reread_small_inputs(const Call& call);

}  // namespace dotbench::bench
