// A device that hands freed buffers out again. Allocating on a GPU takes longer than a whole check.
#pragma once

#include <algorithm>
#include <vector>

#include "devices/device.hpp"

namespace dotbench::bench {

class PooledDevice final : public Device {
 public:
  explicit PooledDevice(Device& device) : device_(device) {}

  Buffer allocate(std::size_t bytes, ResultOn where) override {
    for (const Kept& kept : kept_) {
      const bool fits = bytes <= kept.bytes && kept.bytes <= 2 * std::max(bytes, kLeastBytes);
      if (fits && kept.where == where && kept.idle()) return kept.buffer;
    }
    bytes = std::max(bytes, kLeastBytes);
    if (idle_bytes() > kMostIdleBytes && bytes > kMostIdleBytes) release_idle();
    try {
      kept_.push_back({device_.allocate(bytes, where), bytes, where});
    } catch (const OutOfMemory&) {
      release_idle();
      kept_.push_back({device_.allocate(bytes, where), bytes, where});
    }
    return kept_.back().buffer;
  }

  DeviceKind kind() const override { return device_.kind(); }
  Description describe() const override { return device_.describe(); }
  Health health() const override { return device_.health(); }
  std::size_t free_bytes() const override { return device_.free_bytes() + idle_bytes(); }
  void* stream() const override { return device_.stream(); }
  void copy(void* to, const void* from, std::size_t bytes) override {
    device_.copy(to, from, bytes);
  }
  void set_bytes(void* to, std::uint8_t value, std::size_t bytes) override {
    device_.set_bytes(to, value, bytes);
  }
  void fill(void* buffer, const Fill& fill) override { device_.fill(buffer, fill); }
  void stay_busy(double microseconds) override { device_.stay_busy(microseconds); }
  void synchronize() override { device_.synchronize(); }
  std::vector<double> time(const std::function<void()>& run, const Call& call, Cache cache,
                           int count) override {
    return device_.time(run, call, cache, count);
  }

 private:
  static constexpr std::size_t kLeastBytes = 1 << 20;
  static constexpr std::size_t kMostIdleBytes = 256 << 20;

  struct Kept {
    Buffer buffer;
    std::size_t bytes;
    ResultOn where;

    bool idle() const { return buffer.use_count() == 1; }
  };

  std::size_t idle_bytes() const {
    std::size_t bytes = 0;
    for (const Kept& kept : kept_) bytes += kept.idle() ? kept.bytes : 0;
    return bytes;
  }

  void release_idle() {
    kept_.erase(std::remove_if(kept_.begin(), kept_.end(), std::mem_fn(&Kept::idle)), kept_.end());
  }

  Device& device_;
  std::vector<Kept> kept_;
};

}  // namespace dotbench::bench
