// A problem in a device's memory, with room for its result.
#pragma once

#include <cstddef>
#include <optional>

#include "devices/device.hpp"
#include "judge/reference.hpp"

namespace dotbench::bench {

class DeviceProblem {
 public:
  // Allocates, and loads nothing yet. Throws OutOfMemory.
  DeviceProblem(Device& device, const Problem& problem, const CallOptions& options = {});

  Device& device() const { return device_; }

  // For Variant::prepare. It stays valid across loads.
  const Call& call() const { return call_; }

  // Takes the constructor's problem, or one that differs from it only in the values of x and y. It
  // does nothing if it holds those already.
  void load(const Problem& problem);
  // Makes the next load start afresh, as after a kernel that may have written anywhere.
  void forget();
  // Makes x NaN, and queues its values behind a delay.
  void rewrite_x_late();

  // Before a call: garbage, or zeros, in the result, and garbage around it.
  void spoil_result(Scalar scalar, bool zeros = false);
  // After it, unless it wrote past the end.
  std::optional<Values> read_result(Scalar scalar) const;

  // Of the values that are loaded, for whoever has computed it. The next load drops it.
  std::optional<Reference> reference;

 private:
  struct Slab {
    Buffer buffer;
    bool surrounded = false;  // All but the view's elements hold the guard value.
  };

  Buffer allocate(std::size_t bytes, ResultOn where = ResultOn::device) const;
  char* first_element(const Problem& problem, Side side, const Slab& slab) const;
  void load_operand(const Problem& problem, Side side, Slab& slab);
  void load_indices(const Problem& problem);

  Device& device_;
  CallOptions options_;
  Index entries_;
  Slab x_;
  Slab y_;
  Buffer index_;
  Buffer result_;
  Call call_;
  std::optional<Problem> loaded_;
  std::uint8_t garbage_ = 0;
};

}  // namespace dotbench::bench
