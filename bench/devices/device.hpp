// Where a variant runs: its memory, its cache, its timer and its description.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/call.hpp"
#include "model/recipe.hpp"
#include "support/errors.hpp"

namespace dotbench::bench {

struct Fill;       // inputs/fill.hpp
struct RowResult;  // judge/rows/row_bound.hpp
struct WorstRow;

// Aligned to 256 bytes.
using Buffer = std::shared_ptr<void>;

// Keys and values for the result file's context.
using Description = std::map<std::string, std::variant<std::string, std::int64_t>>;

// 2, 4 or 8 bytes, for an aligned address.
struct Write {
  void* to = nullptr;
  std::uint64_t bits = 0;
  int bytes = 0;
};

// What a timer does around a call, so that only work inside the timed stretch can give its result.
struct TimerGuard {
  static constexpr int kMostLateWrites = 3;

  std::vector<Write> late_writes;  // Made just before the timer starts.
  // Copied just after it stops, to memory that the host can read. A multiple of 16 bytes.
  const void* from = nullptr;
  void* to = nullptr;
  std::size_t bytes = 0;
  std::function<void()> before_copy = nullptr;  // Optional. It queues work, and does not wait.
};

// One word's share of Device::checksum, in which each of the last few bytes counts as a word.
DOTBENCH_HOST_DEVICE inline std::uint64_t checksum_share(const void* memory, std::size_t bytes,
                                                         std::size_t i) {
  const std::size_t words = bytes / 8;
  const std::uint64_t word = i < words ? static_cast<const std::uint64_t*>(memory)[i]
                                       : static_cast<const std::uint8_t*>(memory)[7 * words + i];
  return random_bits(word, static_cast<Index>(i));
}

// Work is queued in order on one stream, which is not the default stream and does not wait for it.
class Device {
 public:
  virtual ~Device() = default;

  virtual DeviceKind kind() const = 0;
  virtual int index() const { return 0; }  // Among the visible GPUs.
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
  virtual void queue_copy(void* to, const void* from, std::size_t bytes) { copy(to, from, bytes); }
  virtual void set_bytes(void* to, std::uint8_t value, std::size_t bytes) = 0;
  virtual void fill(void* buffer, const Fill& fill) = 0;
  virtual void write(const std::vector<Write>& writes) = 0;  // No two to one address.
  virtual void stay_busy(double microseconds) = 0;
  // Waits until every stream is quiet enough for timing, and throws if any queued work failed.
  virtual void synchronize() = 0;

  // Of a buffer's first bytes. It waits.
  virtual std::uint64_t checksum(const void* memory, std::size_t bytes) = 0;
  // Judges every output of a result in its memory. It waits. This one is for the host's.
  virtual WorstRow find_worst_row(const RowResult& result);
  // Undoes any claim that a kernel has made on the cache.
  virtual void release_cache() {}
  // Moves the next cold samples to the other of two places in the stream, which can differ in
  // speed.
  virtual void switch_launch_slots() {}

  // Times one call of `run`, in microseconds.
  virtual double time(const std::function<void()>& run, const Call& call, Cache cache,
                      const TimerGuard& guard = {}) = 0;
  // Times all that `run` queues. There is no time if the device began before the host had queued it
  // all. The next try then gives the host longer.
  virtual std::optional<double> time_queued(const std::function<void()>& /*run*/, Cache /*cache*/,
                                            const TimerGuard& /*guard*/) {
    throw Unsupported("this device has no queue");
  }
  // What replays the work that `run` queues, from a graph. Throws Unsupported.
  virtual std::function<void()> record_graph(const std::function<void()>& /*run*/) {
    throw Unsupported("this device has no graphs");
  }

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
