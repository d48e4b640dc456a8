#include "devices/cuda_memory.cuh"

#include <algorithm>
#include <chrono>
#include <string>
#include <thread>

#include "dotbench/gpu/error.cuh"

namespace dotbench::bench {
namespace {

using Clock = std::chrono::steady_clock;

// No call tells when the driver is done. This is a quarter of its pace on an H100.
constexpr std::size_t kClearedBytesPerNanosecond = 100;

Clock::time_point cleared_at;

void require_memory(cudaError_t status, std::size_t bytes, const char* where) {
  if (status != cudaErrorMemoryAllocation) return DOTBENCH_CUDA(status);
  cudaGetLastError();
  throw OutOfMemory(std::string(where) + " has no room for " + std::to_string(bytes) + " bytes");
}

}  // namespace

// Deleters cannot report. An error that lasts also fails the next call, which does.
Buffer allocate_on_gpu(std::size_t bytes) {
  void* memory = nullptr;
  require_memory(cudaMalloc(&memory, std::max<std::size_t>(bytes, 1)), bytes, "the GPU");
  return {memory, [bytes](void* freed) {
            cudaFree(freed);
            cleared_at = std::max(cleared_at, Clock::now()) +
                         std::chrono::nanoseconds(bytes / kClearedBytesPerNanosecond);
          }};
}

Buffer allocate_mapped(std::size_t bytes) {
  void* memory = nullptr;
  require_memory(cudaHostAlloc(&memory, std::max<std::size_t>(bytes, 1), cudaHostAllocMapped),
                 bytes, "the host");
  return {memory, cudaFreeHost};
}

void wait_until_freed_memory_is_cleared() { std::this_thread::sleep_until(cleared_at); }

}  // namespace dotbench::bench
