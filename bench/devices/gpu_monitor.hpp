// What only the driver knows of a GPU at work: its clocks, throttling and other users. It asks
// nvidia-smi in the background, and leaves out what that will not tell.
#pragma once

#include <future>
#include <string>

#include "devices/device.hpp"
#include "support/measuring.hpp"

namespace dotbench::bench {

struct GpuState {
  Description facts;
  bool busy = false;  // Another process has used it.
  bool throttled = false;
};

class GpuMonitor {
 public:
  // To be called while one process of ours works on that GPU. It asks at most every few seconds.
  void look(const std::string& uuid);
  void wait();

  const GpuState& state() const { return state_; }

 private:
  GpuState state_;
  std::future<GpuState> answer_;
  Stopwatch since_question_;
};

}  // namespace dotbench::bench
