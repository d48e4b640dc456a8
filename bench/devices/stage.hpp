// A problem in a device's memory, with room for its result.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "cases/problem.hpp"
#include "devices/device.hpp"
#include "judge/values.hpp"
#include "variants/variant.hpp"

namespace dotbench::bench {

struct StageOptions {
  ResultOn result_on = ResultOn::device;
  std::optional<LaunchShape> launch;
  int threads = 1;
  // Before and after each operand, a multiple of 256. Guards and stride gaps hold NaN, or for iamax
  // and iamin a number that would win.
  std::size_t guard_bytes = 4096;
  bool fills_gaps = true;  // If not, the stride gaps stay untouched, however large they are.
  // Keeps the stream busy this long before each call, which exposes work on another stream.
  double busy_microseconds = 0;
};

// The call without pointers, as Variant::refuse and Variant::relevant see it.
Call describe_call(const Problem& problem, const StageOptions& options);

struct Outcome {
  Values value;
  std::string path;      // What Kernel::inspect said.
  bool overran = false;  // It wrote past the end of the result.
};

class Stage {
 public:
  // Allocates, and loads nothing yet. Throws OutOfMemory.
  Stage(Device& device, const Problem& problem, const StageOptions& options = {});

  Device& device() const { return device_; }

  // For Variant::prepare. It stays valid across loads.
  const Call& call() const { return call_; }

  // Takes the constructor's problem, or one that differs from it only in the values of x and y.
  void load(const Problem& problem);

  // Puts garbage in the result, runs the kernel, waits and reads the result.
  Outcome run(const Kernel& kernel);

 private:
  struct Slab {
    Buffer buffer;
    bool surrounded = false;  // All but the view's elements hold the guard value.
  };

  char* first_element(const Problem& problem, Side side, const Slab& slab) const;
  void load_operand(const Problem& problem, Side side, Slab& slab);
  void load_indices(const Problem& problem);

  Device& device_;
  StageOptions options_;
  Index entries_;
  Slab x_;
  Slab y_;
  Buffer index_;
  Buffer result_;
  Call call_;
  unsigned runs_ = 0;
};

}  // namespace dotbench::bench
