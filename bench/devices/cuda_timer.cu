#include "devices/cuda_timer.cuh"

#include <algorithm>
#include <cstring>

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
constexpr double kMostBatchBlockUs = 100'000;
// Clock ticks, because the global timer steps by as much as 32 us. A slower clock only waits
// longer.
constexpr double kTicksPerUs = 2000;

constexpr int kWritesPerLaunch = 128;
constexpr int kCopyThreads = 256;

// They travel as a kernel's argument. Those that are not used have no bytes.
template <int kCount>
struct Writes {
  Write each[kCount];

  Writes(const std::vector<Write>& all, std::size_t first) {
    std::copy_n(all.begin() + first, std::min<std::size_t>(kCount, all.size() - first), each);
  }
};

__device__ void apply(const Write& write) {
  if (write.bytes == 2) *static_cast<std::uint16_t*>(write.to) = write.bits;
  if (write.bytes == 4) *static_cast<std::uint32_t*>(write.to) = write.bits;
  if (write.bytes == 8) *static_cast<std::uint64_t*>(write.to) = write.bits;
}

__global__ void write_all(Writes<kWritesPerLaunch> writes) { apply(writes.each[threadIdx.x]); }

__global__ void spin(long long ticks, Writes<TimerGuard::kMostLateWrites> late) {
  const long long start = clock64();
  while (clock64() - start < ticks) {
  }
  for (const Write& write : late.each) apply(write);
}

// A kernel starts sooner after the timer stops than a copy engine does.
__global__ void copy_words(const uint4* from, uint4* to, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) to[i] = from[i];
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

bool is_device_memory(const void* memory) {
  if (memory == nullptr) return false;
  cudaPointerAttributes attributes{};
  DOTBENCH_CUDA(cudaPointerGetAttributes(&attributes, memory));
  return attributes.type == cudaMemoryTypeDevice;
}

}  // namespace

CudaTimer::CudaTimer(cudaStream_t stream, const cudaDeviceProp& properties)
    : stream_(stream),
      multiprocessors_(properties.multiProcessorCount),
      eviction_bytes_(std::size_t{kEvictionFactor} * properties.l2CacheSize),
      eviction_buffer_(allocate_on_gpu(eviction_bytes_)),
      start_(make_event()),
      stop_(make_event()),
      block_us_(kLeastBlockUs),
      batch_block_us_(kMostBlockUs) {
  DOTBENCH_CUDA(cudaMemsetAsync(eviction_buffer_.get(), 0, eviction_bytes_, stream_));
  // Loads the kernels, which would otherwise happen behind a blocker.
  copy_result({{}, eviction_buffer_.get(), eviction_buffer_.get(), sizeof(uint4)});
  evict_l2();
  block(0);
  DOTBENCH_CUDA(cudaStreamSynchronize(stream_));
}

void CudaTimer::count_launch() {
  DOTBENCH_CUDA(cudaGetLastError());
  ++launches_;
}

void CudaTimer::write(const std::vector<Write>& writes) {
  for (std::size_t first = 0; first < writes.size(); first += kWritesPerLaunch) {
    write_all<<<1, kWritesPerLaunch, 0, stream_>>>({writes, first});
    count_launch();
  }
}

void CudaTimer::block(double microseconds, const std::vector<Write>& late_writes) {
  spin<<<1, 1, 0, stream_>>>(static_cast<long long>(microseconds * kTicksPerUs), {late_writes, 0});
  count_launch();
}

void CudaTimer::evict_l2() {
  read_through_l2<<<4 * multiprocessors_, 512, 0, stream_>>>(
      static_cast<const uint4*>(eviction_buffer_.get()), eviction_bytes_ / sizeof(uint4),
      static_cast<unsigned*>(eviction_buffer_.get()));
  count_launch();
}

void CudaTimer::copy_result(const TimerGuard& guard) {
  if (guard.before_copy) guard.before_copy();
  const std::size_t count = guard.bytes / sizeof(uint4);
  if (count == 0) return;
  copy_words<<<(count + kCopyThreads - 1) / kCopyThreads, kCopyThreads, 0, stream_>>>(
      static_cast<const uint4*>(guard.from), static_cast<uint4*>(guard.to), count);
  count_launch();
}

void CudaTimer::enqueue_timed(const std::function<void()>& run, double block_us,
                              const TimerGuard& guard) {
  launches_ += 2;
  block(block_us, guard.late_writes);
  DOTBENCH_CUDA(cudaEventRecord(start_.get(), stream_));
  run();
  DOTBENCH_CUDA(cudaEventRecord(stop_.get(), stream_));
  copy_result(guard);
}

double CudaTimer::wait_for_time() {
  DOTBENCH_CUDA(cudaStreamSynchronize(stream_));
  float milliseconds = 0;
  DOTBENCH_CUDA(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
  return 1000.0 * milliseconds;
}

void CudaTimer::prepare_cache(Cache cache) {
  if (cache == Cache::hot) return;
  // A stream's launches take four slots in turn, and from two of them a cold call of two launches
  // takes a microsecond longer. Empty launches start every sample of such a call in the same slot.
  while (launches_ % kLaunchSlots != 0) block(0);
  evict_l2();
}

double CudaTimer::time_on_device(const std::function<void()>& run, Cache cache,
                                 const TimerGuard& guard) {
  prepare_cache(cache);
  const Stopwatch enqueueing{};
  enqueue_timed(run, block_us_, guard);
  const double enqueue_us = 1e6 * enqueueing.seconds();
  if (enqueue_us > block_us_) block_us_ = std::min(2 * block_us_, kMostBlockUs);
  if (enqueue_us < block_us_ / 4) block_us_ = std::max(block_us_ / 2, kLeastBlockUs);
  return wait_for_time();
}

std::optional<double> CudaTimer::time_queued(const std::function<void()>& run, Cache cache,
                                             const TimerGuard& guard) {
  prepare_cache(cache);
  const Stopwatch enqueueing{};
  enqueue_timed(run, batch_block_us_, guard);
  const cudaError_t started = cudaEventQuery(start_.get());
  if (started != cudaErrorNotReady) DOTBENCH_CUDA(started);
  // What outlasts the longest blocker waits for the GPU, and the next kernel should not pay for
  // that.
  const bool hopeless = started != cudaErrorNotReady && batch_block_us_ == kMostBatchBlockUs;
  batch_block_us_ = hopeless
                        ? kLeastBlockUs
                        : std::min(2e6 * enqueueing.seconds() + kLeastBlockUs, kMostBatchBlockUs);
  const double microseconds = wait_for_time();
  return started == cudaErrorNotReady ? std::optional(microseconds) : std::nullopt;
}

double CudaTimer::time_on_host(const std::function<void()>& run, Cache cache,
                               const TimerGuard& guard) {
  const bool host_can_copy = !guard.before_copy && !is_device_memory(guard.from);
  write(guard.late_writes);
  if (cache == Cache::cold) evict_l2();
  DOTBENCH_CUDA(cudaStreamSynchronize(stream_));
  const Stopwatch clock{};
  run();
  DOTBENCH_CUDA(cudaStreamSynchronize(stream_));
  const double seconds = clock.seconds();
  if (!host_can_copy) {
    copy_result(guard);
    DOTBENCH_CUDA(cudaStreamSynchronize(stream_));
  } else if (guard.bytes > 0) {
    std::memcpy(guard.to, guard.from, guard.bytes);
  }
  return 1e6 * seconds;
}

}  // namespace dotbench::bench
