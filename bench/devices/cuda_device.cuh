// A GPU, as the benchmark and the GPU variants see it.
#pragma once

#include <cuda_runtime.h>

#include <map>
#include <memory>
#include <typeindex>

#include "devices/cuda_timer.cuh"
#include "devices/device.hpp"

namespace dotbench::bench {

class CudaDevice final : public Device {
 public:
  // Makes it the process's current device.
  explicit CudaDevice(int index);

  DeviceKind kind() const override { return DeviceKind::gpu; }
  Description describe() const override;
  std::size_t free_bytes() const override;
  void* stream() const override { return stream_.get(); }

  Buffer allocate(std::size_t bytes, ResultOn where = ResultOn::device) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void set_bytes(void* to, std::uint8_t value, std::size_t bytes) override;
  void fill(void* buffer, const Fill& fill) override;
  void stay_busy(double microseconds) override { spin_on(cuda_stream(), microseconds); }
  void synchronize() override;
  double time(const std::function<void()>& run, const Call& call, Cache cache) override;

  cudaStream_t cuda_stream() const { return stream_.get(); }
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
  std::shared_ptr<CUstream_st> stream_;
  CudaTimer timer_;
  std::map<std::type_index, std::shared_ptr<void>> resources_;
};

inline CudaDevice& as_cuda(Device& device) { return dynamic_cast<CudaDevice&>(device); }

}  // namespace dotbench::bench
