// The fixture of the GPU tests, which skips them where there is no GPU.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "devices/cuda_device.cuh"
#include "dotbench/core/view.hpp"
#include "gpu_modules.cuh"

namespace dotbench::test {

template <class T>
class DeviceArray {
 public:
  DeviceArray(bench::Device& device, const std::vector<T>& values)
      : device_(device), size_(values.size()), buffer_(device.allocate(sizeof(T) * size_)) {
    device.copy(data(), values.data(), sizeof(T) * size_);
  }

  T* data() const { return static_cast<T*>(buffer_.get()); }
  View<T> view() const { return {data(), static_cast<Index>(size_)}; }

  // Waits for the device's stream.
  std::vector<T> read() const {
    std::vector<T> values(size_);
    device_.copy(values.data(), data(), sizeof(T) * size_);
    return values;
  }

 private:
  bench::Device& device_;
  std::size_t size_;
  bench::Buffer buffer_;
};

class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    try {
      device_ = std::make_unique<bench::CudaDevice>(0);
    } catch (const bench::NoUsableGpu& reason) {
      GTEST_SKIP() << reason.what();
    }
    scratch_ = std::make_unique<gpu::Scratch>();
  }

  bench::CudaDevice& device() { return *device_; }
  cudaStream_t stream() { return device_->cuda_stream(); }
  gpu::Scratch& scratch() { return *scratch_; }
  // Waits, and counts the sums that were redone since the last time.
  Index fallbacks() { return scratch_->check(stream()); }

  template <class T>
  DeviceArray<T> upload(const std::vector<T>& values) {
    return {*device_, values};
  }

 private:
  std::unique_ptr<bench::CudaDevice> device_;
  std::unique_ptr<gpu::Scratch> scratch_;
};

}  // namespace dotbench::test
