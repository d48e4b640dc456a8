// A GPU, as the benchmark and the GPU variants see it.
#pragma once

#include <cuda_runtime.h>

#include <map>
#include <memory>
#include <typeindex>

#include "devices/cuda_timer.cuh"
#include "devices/device.hpp"
#include "devices/stream_choice.hpp"

namespace dotbench::bench {

class CudaDevice final : public Device, public StreamChoice {
 public:
  // Makes it the process's current device.
  explicit CudaDevice(int index);

  DeviceKind kind() const override { return DeviceKind::gpu; }
  int index() const override { return index_; }
  Description describe() const override;
  std::size_t free_bytes() const override;
  void* stream() const override { return cuda_stream(); }

  Buffer allocate(std::size_t bytes, ResultOn where = ResultOn::device) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void queue_copy(void* to, const void* from, std::size_t bytes) override;
  void set_bytes(void* to, std::uint8_t value, std::size_t bytes) override;
  void fill(void* buffer, const Fill& fill) override;
  void write(const std::vector<Write>& writes) override { timer_.write(writes); }
  void stay_busy(double microseconds) override { timer_.block(microseconds); }
  void synchronize() override;
  std::uint64_t checksum(const void* memory, std::size_t bytes) override;
  WorstRow find_worst_row(const RowResult& result) override;
  void release_cache() override;
  void switch_launch_slots() override { timer_.switch_launch_slots(); }
  double time(const std::function<void()>& run, const Call& call, Cache cache,
              const TimerGuard& guard = {}) override;
  std::optional<double> time_queued(const std::function<void()>& run, Cache cache,
                                    const TimerGuard& guard) override {
    return timer_.time_queued(run, cache, guard);
  }
  std::function<void()> record_graph(const std::function<void()>& run) override;

  void work_on(Stream stream) override;
  Stream working_on() const override { return working_on_; }
  void* given_stream() const override { return given_stream_.get(); }

  cudaStream_t cuda_stream() const { return timer_.stream(); }
  int major_version() const { return properties_.major; }
  int multiprocessors() const { return properties_.multiProcessorCount; }

  // The device's one Resource, made from the device on first use: handles are slow to create.
  template <class Resource>
  Resource& shared() {
    std::shared_ptr<void>& slot = resources_[typeid(Resource)];
    if (!slot) slot = std::make_shared<Resource>(*this);
    return *static_cast<Resource*>(slot.get());
  }

 private:
  int index_;
  cudaDeviceProp properties_;
  std::shared_ptr<CUstream_st> given_stream_;
  std::shared_ptr<CUstream_st> blocking_stream_;  // Only while it is worked on.
  Stream working_on_ = Stream::given;
  CudaTimer timer_;
  std::size_t set_aside_bytes_ = 0;  // Of L2, for persisting lines, as the driver had it.
  std::map<std::type_index, std::shared_ptr<void>> resources_;
};

inline CudaDevice& as_cuda(Device& device) { return dynamic_cast<CudaDevice&>(device); }

}  // namespace dotbench::bench
