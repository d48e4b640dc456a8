// Where a variant runs: its memory, its cache, its timer and its description.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "model/call.hpp"
#include "support/errors.hpp"

namespace dotbench::bench {

struct Fill;  // inputs/fill.hpp

// Aligned to 256 bytes.
using Buffer = std::shared_ptr<void>;

// Keys and values for the result file's context.
using Description = std::map<std::string, std::variant<std::string, std::int64_t>>;

// Work is queued in order on one stream, which is not the default stream and does not wait for it.
class Device {
 public:
  virtual ~Device() = default;

  virtual DeviceKind kind() const = 0;
  virtual Description describe() const = 0;
  virtual std::size_t free_bytes() const = 0;
  virtual void* stream() const = 0;  // A cudaStream_t, or null on the CPU.

  // With ResultOn::host, host memory that the device can write. Throws OutOfMemory.
  virtual Buffer allocate(std::size_t bytes, ResultOn where = ResultOn::device) = 0;
  // The same, but a small buffer is kept when it is let go, and handed out again.
  Buffer allocate_reused(std::size_t bytes, ResultOn where = ResultOn::device) {
    constexpr std::size_t kKeptBytes = 1 << 20;
    if (bytes > kKeptBytes) return allocate(bytes, where);
    for (const Buffer& buffer : kept_[where]) {
      if (buffer.use_count() == 1) return buffer;
    }
    return kept_[where].emplace_back(allocate(kKeptBytes, where));
  }

  // Copies in any direction and waits.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  // These queue their work and do not wait.
  virtual void set_bytes(void* to, std::uint8_t value, std::size_t bytes) = 0;
  virtual void fill(void* buffer, const Fill& fill) = 0;
  virtual void stay_busy(double microseconds) = 0;
  // Waits until every stream is quiet enough for timing, and throws if any queued work failed.
  virtual void synchronize() = 0;

  // Times one call of `run`, which must have run before, in microseconds.
  virtual double time(const std::function<void()>& run, const Call& call, Cache cache) = 0;

 private:
  std::map<ResultOn, std::vector<Buffer>> kept_;
};

struct GpuIdentity {
  int index = 0;
  std::string uuid;  // As nvidia-smi prints it.
  std::string name;
};

// Both start CUDA. They throw NoUsableGpu, also in a build without CUDA.
std::vector<GpuIdentity> list_gpus();
std::unique_ptr<Device> open_gpu(int index);

// Names a stretch of work for a profiler, where the build has NVTX.
class ProfilerRange {
 public:
  explicit ProfilerRange(const std::string& name);
  ~ProfilerRange();
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
};

}  // namespace dotbench::bench
