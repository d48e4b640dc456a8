#include "devices/cuda_timer.cuh"

#include <algorithm>

#include "devices/cuda_memory.cuh"
#include "dotbench/gpu/error.cuh"
#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

constexpr int kEvictionFactor = 4;
// The blocker outlasts the host's enqueueing, and grows whenever it did not. It only counts ticks:
// one that polls a flag in host memory adds up to 0.8 us to whatever follows it.
constexpr double kLeastBlockUs = 50;
constexpr double kMostBlockUs = 1600;
// Clock ticks, because the global timer steps by as much as 32 us. A slower clock only waits
// longer.
constexpr double kTicksPerUs = 2000;

__global__ void spin(long long ticks) {
  const long long start = clock64();
  while (clock64() - start < ticks) {
  }
}

// Reads, because a memset would leave dirty lines whose write-back lands in the timed kernel.
__global__ void read_through_l2(const uint4* buffer, std::size_t count, unsigned* never) {
  unsigned seen = 0;
  const std::size_t step = std::size_t{gridDim.x} * blockDim.x;
#pragma unroll 4
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step) {
    const uint4 item = buffer[i];
    seen |= item.x | item.y | item.z | item.w;
  }
  if (seen != 0) *never = seen;
}

std::shared_ptr<CUevent_st> make_event() {
  cudaEvent_t event = nullptr;
  DOTBENCH_CUDA(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

}  // namespace

void spin_on(cudaStream_t stream, double microseconds) {
  spin<<<1, 1, 0, stream>>>(static_cast<long long>(microseconds * kTicksPerUs));
  DOTBENCH_CUDA(cudaGetLastError());
}

CudaTimer::CudaTimer(cudaStream_t stream, const cudaDeviceProp& properties)
    : stream_(stream),
      multiprocessors_(properties.multiProcessorCount),
      eviction_bytes_(std::size_t{kEvictionFactor} * properties.l2CacheSize),
      eviction_buffer_(allocate_on_gpu(eviction_bytes_)),
      start_(make_event()),
      stop_(make_event()),
      block_us_(kLeastBlockUs) {
  DOTBENCH_CUDA(cudaMemsetAsync(eviction_buffer_.get(), 0, eviction_bytes_, stream_));
  // Loads both kernels, which would otherwise happen behind a blocker.
  evict_l2();
  spin_on(stream_, 0);
  DOTBENCH_CUDA(cudaStreamSynchronize(stream_));
}

void CudaTimer::evict_l2() {
  read_through_l2<<<4 * multiprocessors_, 512, 0, stream_>>>(
      static_cast<const uint4*>(eviction_buffer_.get()), eviction_bytes_ / sizeof(uint4),
      static_cast<unsigned*>(eviction_buffer_.get()));
  DOTBENCH_CUDA(cudaGetLastError());
}

double CudaTimer::time_on_device(const std::function<void()>& run, Cache cache) {
  if (cache == Cache::cold) evict_l2();
  const Stopwatch enqueueing;
  spin_on(stream_, block_us_);
  DOTBENCH_CUDA(cudaEventRecord(start_.get(), stream_));
  run();
  DOTBENCH_CUDA(cudaEventRecord(stop_.get(), stream_));
  const double enqueue_us = 1e6 * enqueueing.seconds();
  if (enqueue_us > block_us_) block_us_ = std::min(2 * block_us_, kMostBlockUs);
  if (enqueue_us < block_us_ / 4) block_us_ = std::max(block_us_ / 2, kLeastBlockUs);
  DOTBENCH_CUDA(cudaStreamSynchronize(stream_));
  float milliseconds = 0;
  DOTBENCH_CUDA(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
  return 1000.0 * milliseconds;
}

double CudaTimer::time_on_host(const std::function<void()>& run, Cache cache) {
  if (cache == Cache::cold) evict_l2();
  DOTBENCH_CUDA(cudaStreamSynchronize(stream_));
  const Stopwatch clock;
  run();
  DOTBENCH_CUDA(cudaStreamSynchronize(stream_));
  return 1e6 * clock.seconds();
}

}  // namespace dotbench::bench
