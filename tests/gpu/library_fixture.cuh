// A stream, a scratch and device memory for tests that need nothing but the library.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <vector>

#include "dotbench/core/view.hpp"
#include "gpu_modules.cuh"

namespace dotbench::test {

template <class T>
class GpuVector {
 public:
  explicit GpuVector(const std::vector<T>& values) : size_(values.size()) {
    T* memory = nullptr;
    DOTBENCH_CUDA(cudaMalloc(&memory, bytes()));
    memory_.reset(memory);
    DOTBENCH_CUDA(cudaMemcpy(memory, values.data(), bytes(), cudaMemcpyHostToDevice));
    DOTBENCH_CUDA(cudaDeviceSynchronize());
  }
  GpuVector(Index size, T value) : GpuVector(std::vector<T>(size, value)) {}

  T* data() const { return memory_.get(); }
  View<T> view() const { return {data(), static_cast<Index>(size_)}; }

  // Waits for the device.
  std::vector<T> read() const {
    std::vector<T> values(size_);
    DOTBENCH_CUDA(cudaDeviceSynchronize());
    DOTBENCH_CUDA(cudaMemcpy(values.data(), data(), bytes(), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  struct Free {
    void operator()(T* memory) const { EXPECT_EQ(cudaFree(memory), cudaSuccess); }
  };

  std::size_t bytes() const { return sizeof(T) * size_; }

  std::size_t size_;
  std::unique_ptr<T, Free> memory_;
};

class LibraryFixture : public testing::Test {
 protected:
  void SetUp() override {
    int gpus = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&gpus); status != cudaSuccess) {
      GTEST_SKIP() << "No usable GPU: " << cudaGetErrorString(status);
    }
    scratch_ = std::make_unique<gpu::Scratch>();
  }

  static cudaStream_t stream() { return cudaStreamPerThread; }
  gpu::Scratch& scratch() { return *scratch_; }
  // Waits, and counts the sums that were redone since the last time.
  Index fallbacks() { return scratch_->check(stream()); }

 private:
  std::unique_ptr<gpu::Scratch> scratch_;
};

// Its sum is `answer`, and only the fixed-point pass can tell.
inline std::vector<double> cancelling_to(double answer, Index size) {
  std::vector<double> x(size);
  x[0] = 0x1p900, x[1] = 0x1p450, x[size / 2] = answer;
  x[size - 2] = -0x1p900, x[size - 1] = -0x1p450;
  return x;
}

}  // namespace dotbench::test
