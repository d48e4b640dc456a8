#include "support/stop_signals.hpp"

#include <atomic>
#include <csignal>

namespace dotbench::bench {
namespace {

std::atomic<int> stop_signal{0};

// A signal that was ignored, as under nohup, stays ignored.
void handle_stop_signals(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, handler) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace

StopSignalsHeld::StopSignalsHeld() {
  handle_stop_signals([](int number) { stop_signal = number; });
}

StopSignalsHeld::~StopSignalsHeld() { handle_stop_signals(SIG_DFL); }

void throw_if_stopped() {
  if (const int number = stop_signal.exchange(0)) throw Interrupted(number);
}

}  // namespace dotbench::bench
