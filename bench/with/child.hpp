// Runs a program as if it had been started in our place.
#pragma once

#include "support/text.hpp"

namespace dotbench::bench {

// Looks for it on PATH, hands it the signals that we are sent, and returns the status of waitpid().
// Throws UsageError if it cannot be started.
int run_child(const Words& arguments);

// Exits with that status, or dies by that signal.
[[noreturn]] void end_as(int wait_status);

}  // namespace dotbench::bench
