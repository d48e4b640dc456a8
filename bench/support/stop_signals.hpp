// SIGINT, SIGTERM and SIGHUP, held back until the program is ready to stop.
#pragma once

#include <stdexcept>

namespace dotbench::bench {

// If it reaches main(), the program ends by that signal.
struct Interrupted : std::runtime_error {
  explicit Interrupted(int number) : std::runtime_error("interrupted"), signal(number) {}
  int signal;
};

// While one exists, those signals wait for throw_if_stopped(), and cannot cut a save short.
class StopSignalsHeld {
 public:
  StopSignalsHeld();
  ~StopSignalsHeld();
  StopSignalsHeld(const StopSignalsHeld&) = delete;
  StopSignalsHeld& operator=(const StopSignalsHeld&) = delete;
};

void throw_if_stopped();

}  // namespace dotbench::bench
