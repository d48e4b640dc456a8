// One call of an operation, as a variant sees it.
#pragma once

#include <cstdint>
#include <optional>

#include "model/operation.hpp"

namespace dotbench::bench {

enum class ResultOn : std::uint8_t { device, host };
enum class DeviceKind : std::uint8_t { cpu, gpu };
enum class Cache : std::uint8_t { cold, hot };
// One call alone, or many: queued back to back, or replayed from a CUDA graph.
enum class TimingMode : std::uint8_t { call, stream, graph };
enum class Role : std::uint8_t { floor, baseline, candidate };

struct LaunchShape {
  int blocks = 0;
  int threads = 0;
};

struct Operand {
  const void* data = nullptr;  // The first logical element, in the device's memory.
  Layout layout;
  Index offset = 0;  // Of that element from a 256-byte boundary, so that alignment is known early.

  template <class T>
  View<T> view() const {
    return {static_cast<const T*>(data), layout};
  }
};

// Dense, and null where the operation takes none.
struct Indices {
  const void* data = nullptr;  // One for each element of x, or each row.
  int bits = 32;               // Signed, of 32 or 64 bits.
  int base = 0;
  const void* starts = nullptr;  // One more than `outputs`.
  Index outputs = 0;             // Of a ragged operation. Each is a row, if x is a matrix.
};

// The shapes suit the operation and stay inside their buffers: whoever builds a Call checks that.
struct Call {
  Op op = kDefaultOp;
  Type type = Type::f32;
  Operand x;
  Operand y;  // Unused where the operation reads none.
  Indices index;
  std::optional<int> axis;  // As the library takes it, so it may stand for several.
  Index ddof = 0;
  double eps = kUsualEps;
  TimingMode timing = TimingMode::call;
  Cache cache = Cache::cold;  // How it will be timed, for a floor that picks its fastest way.
  ResultOn result_on = ResultOn::device;
  std::optional<LaunchShape> launch;  // The user's choice, for the variants that take one.
  int threads = 1;                    // For CPU variants.
  std::size_t guard_bytes = 0;        // Around each operand.
};

inline bool has_several_axes(const Call& call) { return call.axis >= detail::kMaxRank; }

// Calls `visit` with a View of the indices.
template <class Visitor>
auto with_indices(const Call& call, const Visitor& visit) {
  const Index size = call.x.layout.shape[0];
  if (call.index.bits == 32) {
    return visit(View<std::int32_t>(static_cast<const std::int32_t*>(call.index.data), size));
  }
  return visit(View<std::int64_t>(static_cast<const std::int64_t*>(call.index.data), size));
}

// How a problem is placed on a device, and called there.
struct CallOptions {
  ResultOn result_on = ResultOn::device;
  std::optional<LaunchShape> launch = std::nullopt;
  int threads = 1;
  // Before and after each operand, a multiple of 256. Guards and stride gaps hold what would spoil
  // the result, such as NaN.
  std::size_t guard_bytes = 4096;
  bool fills_gaps = true;       // If not, the stride gaps stay untouched, however large they are.
  bool in_place = false;        // The CPU reads stored operands where they lie, with no guards.
  bool reuses_buffers = false;  // Allocating on a GPU takes longer than a short test.
  TimingMode timing = TimingMode::call;
};

}  // namespace dotbench::bench
