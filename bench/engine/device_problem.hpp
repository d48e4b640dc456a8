// A problem in a device's memory, with room for its result.
#pragma once

#include <cstddef>
#include <optional>
#include <set>

#include "judge/edits.hpp"
#include "judge/reference.hpp"
#include "variants/variant.hpp"

namespace dotbench::bench {

// On the host, gaps that stay untouched need addresses but no memory.
inline bool is_only_reserved(DeviceKind device, const CallOptions& options) {
  return device == DeviceKind::cpu && !options.fills_gaps;
}

class DeviceProblem {
 public:
  // Allocates, and loads nothing yet. Throws OutOfMemory.
  DeviceProblem(Device& device, const Problem& problem, const CallOptions& options = {});

  Device& device() const { return device_; }

  // For Variant::prepare. It stays valid across loads.
  const Call& call() const { return call_; }

  // Each call of a batch has a slot for its result. There is one, unless the options ask for
  // batches.
  int slots() const { return slots_; }
  void* result(int slot = 0) const;

  // Takes the constructor's problem, or one that differs from it only in the values of x and y. If
  // it holds those already, it only replaces the edits.
  void load(const Problem& problem, const Edits& edits = {});
  // Makes the next load start afresh, as after a kernel that may have written anywhere.
  void forget();
  // Makes x NaN, and queues its values behind a millisecond's delay and this much more.
  void rewrite_x_late(double microseconds = 0);

  // Undoes the last edits, and makes these. No two may share an address.
  void edit(const Edits& edits);
  // The second says whether x, y, their guards or the indices differ from when the first was
  // called. Both undo any edits.
  void note_inputs();
  bool inputs_changed();

  // Before timed calls that fill that many slots. It makes those edits, of which the last arrives,
  // with garbage in the result, just before the timer starts.
  TimerGuard set_up_timing(const Edits& edits, Scalar scalar, int calls);
  std::optional<Values> result_when_timer_stopped(Scalar scalar, int slot = 0) const;

  // Before a call: garbage, or zeros, in the result, and garbage around it.
  void spoil_result(Scalar scalar, bool zeros = false, int calls = 1);
  // Makes the next garbage a number, so that an unwritten result cannot pass for an expected NaN.
  void restart_garbage() { garbage_ = 0; }
  // After a call, unless it wrote around the result.
  std::optional<Values> read_result(Scalar scalar, int slot = 0) const;

  // A large result stays on the device, and those two give only its first entries.
  const void* copy_when_timer_stopped(int slot = 0) const;
  Values entries(const void* result, Scalar scalar, Index first, Index count) const;
  const Edits& edits() const { return edits_; }
  const Problem& loaded() const { return loaded_.value(); }

  // Of the values that are loaded, for whoever has computed it. The next load drops it.
  std::optional<Reference> reference;
  // The variants that have been right in these buffers.
  std::set<const Variant*> passed_by;

 private:
  struct Slab {
    Buffer buffer;
    std::size_t bytes = 0;
    Layout layout = {};                   // The problem's, which the call may have rearranged.
    std::optional<ElementReader> values;  // As loaded.
    bool surrounded = false;              // All but the view's elements hold the guard value.
  };

  Buffer allocate(std::size_t bytes, ResultOn where = ResultOn::device) const;
  char* first_element(const Problem& problem, Side side, const Slab& slab) const;
  void load_anew(const Problem& problem);
  void load_operand(const Problem& problem, Side side, Slab& slab);
  void fill_from_host(const Problem& problem, Side side, const Slab& slab);
  void load_indices(const Problem& problem);
  const void* load_list(const std::vector<Index>& list, int base, Slab& slab);
  void make_result_copy() const;
  std::vector<Write> writes_for(const Edit& edit, bool undoes) const;
  void make_edits(const Edits& edits, std::size_t count);
  std::uint64_t checksum();
  std::size_t watched_bytes(Scalar scalar, int calls = 1) const;
  std::optional<Values> result_in(const std::uint8_t* watched, Scalar scalar) const;

  std::optional<Values> first_entries_at(const void* result, Scalar scalar) const;

  Device& device_;
  CallOptions options_;
  Index entries_;
  bool result_stays_;
  Scalar widest_;  // The kernel has not yet said which format it writes.
  std::size_t slot_bytes_;
  int slots_;
  Slab x_;
  Slab y_;
  Slab index_;
  Slab starts_;
  Buffer result_;
  mutable Buffer result_copy_;  // From when it is first needed. In host memory, unless it stays.
  Call call_;
  std::optional<Problem> loaded_;
  Edits edits_;
  std::optional<std::uint64_t> noted_;
  std::uint8_t garbage_ = 0;
};

}  // namespace dotbench::bench
