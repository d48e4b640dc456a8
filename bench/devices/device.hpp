// Where a variant runs: its memory, its cache, its timer and its description.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "variants/call.hpp"

namespace dotbench::bench {

struct Fill;  // cases/fill.hpp

enum class DeviceKind : std::uint8_t { cpu, gpu };
enum class Cache : std::uint8_t { cold, hot };

// Aligned to 256 bytes.
using Buffer = std::shared_ptr<void>;

// Keys and values for the result file's context.
using Description = std::map<std::string, std::variant<std::string, std::int64_t>>;

struct Health {
  bool busy = false;  // Another process is using the device.
  bool throttled = false;
};

struct OutOfMemory : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The message says why, and what to do.
struct NoUsableGpu : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Work is queued in order on one stream, which is not the default stream and does not wait for it.
class Device {
 public:
  virtual ~Device() = default;

  virtual DeviceKind kind() const = 0;
  virtual Description describe() const = 0;
  virtual Health health() const = 0;
  virtual std::size_t free_bytes() const = 0;
  virtual void* stream() const = 0;  // A cudaStream_t, or null on the CPU.

  // With ResultOn::host, host memory that the device can write. Throws OutOfMemory.
  virtual Buffer allocate(std::size_t bytes, ResultOn where = ResultOn::device) = 0;
  // Copies in any direction and waits.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  // These queue their work and do not wait.
  virtual void set_bytes(void* to, std::uint8_t value, std::size_t bytes) = 0;
  virtual void fill(void* buffer, const Fill& fill) = 0;
  virtual void stay_busy(double microseconds) = 0;
  // Waits until the device is quiet enough to be timed, and throws if any queued work failed.
  virtual void synchronize() = 0;

  // Times `count` calls of `run`, each on its own, in microseconds. `run` must have run before.
  virtual std::vector<double> time(const std::function<void()>& run, const Call& call, Cache cache,
                                   int count) = 0;
};

struct GpuIdentity {
  int index = 0;
  std::string uuid;  // As nvidia-smi prints it.
  std::string name;
};

// Both start CUDA, so only workers call them. They throw NoUsableGpu, also in a build without CUDA.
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
