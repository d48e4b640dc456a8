// One round: every trial that is still due, timed once, in a process of its own.
#pragma once

#include <functional>

#include "runner/ledger.hpp"
#include "runner/settings.hpp"

namespace dotbench::bench {

// Records the round in the ledger, and calls `tick` a few times a second meanwhile. A crash or a
// timeout costs one entry, and the rest goes on in a fresh worker. Throws what supervise() does.
void run_round(Ledger& ledger, const Settings& settings, int round,
               const std::function<void()>& tick);

}  // namespace dotbench::bench
