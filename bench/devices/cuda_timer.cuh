// Times calls on a CUDA stream, with the host's enqueue time left out. docs/timing.md has the why.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <memory>

#include "devices/device.hpp"

namespace dotbench::bench {

class CudaTimer {
 public:
  CudaTimer(cudaStream_t stream, const cudaDeviceProp& properties);

  cudaStream_t stream() const { return stream_; }
  void move_to(cudaStream_t stream) { stream_ = stream; }

  void write(const std::vector<Write>& writes);
  // Holds the stream for that long, and then makes these few writes.
  void block(double microseconds, const std::vector<Write>& late_writes = {});
  void switch_launch_slots() { launches_ += kLaunchSlots / 2; }
  // Checks a launch of ours between two samples, and notes the slot that it took.
  void count_launch();

  // Between two events.
  double time_on_device(const std::function<void()>& run, Cache cache, const TimerGuard& guard);
  // The same, but only if all of it was queued before the first event.
  std::optional<double> time_queued(const std::function<void()>& run, Cache cache,
                                    const TimerGuard& guard);
  // By the host's clock, until the stream is idle.
  double time_on_host(const std::function<void()>& run, Cache cache, const TimerGuard& guard);

 private:
  using Event = std::shared_ptr<CUevent_st>;

  static constexpr unsigned kLaunchSlots = 4;

  void evict_l2();
  void prepare_cache(Cache cache);
  void enqueue_timed(const std::function<void()>& run, double block_us, const TimerGuard& guard);
  double wait_for_time();
  void copy_result(const TimerGuard& guard);

  cudaStream_t stream_;
  int multiprocessors_;
  std::size_t eviction_bytes_;
  Buffer eviction_buffer_;
  Event start_;
  Event stop_;
  double block_us_;
  double batch_block_us_;
  unsigned launches_ = 0;
};

}  // namespace dotbench::bench
