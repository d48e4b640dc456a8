// Times calls on a CUDA stream, with the host's enqueue time left out. docs/timing.md has the why.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <memory>

#include "devices/device.hpp"

namespace dotbench::bench {

// Holds the stream for that long.
void spin_on(cudaStream_t stream, double microseconds);

class CudaTimer {
 public:
  CudaTimer(cudaStream_t stream, const cudaDeviceProp& properties);

  // Between two events.
  double time_on_device(const std::function<void()>& run, Cache cache);
  // By the host's clock, until the stream is idle.
  double time_on_host(const std::function<void()>& run, Cache cache);

 private:
  using Event = std::shared_ptr<CUevent_st>;

  void evict_l2();

  cudaStream_t stream_;
  int multiprocessors_;
  std::size_t eviction_bytes_;
  Buffer eviction_buffer_;
  Event start_;
  Event stop_;
  double block_us_;
};

}  // namespace dotbench::bench
