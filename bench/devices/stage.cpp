#include "devices/stage.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "cases/operation.hpp"

namespace dotbench::bench {
namespace {

// In every format the first is a number that no small sum of integers gives, and the second is NaN.
constexpr std::array<std::uint8_t, 2> kGarbage = {0x5a, 0xff};
constexpr std::size_t kResultGuardBytes = 64;

// Repeated, these bytes are NaN, a huge number and zero in every format.
std::uint8_t guard_byte(Op op) {
  const Reduction reduction = operation(op).reduction;
  if (reduction == Reduction::sum) return 0xff;
  return reduction == Reduction::largest ? 0x7b : 0x00;
}

std::size_t buffer_bytes(const Problem& problem, Side side) {
  return static_cast<std::size_t>(array_of(problem, side).capacity) * size_of(problem.type);
}

std::size_t result_bytes(Index entries, Scalar scalar) {
  return static_cast<std::size_t>(entries) * size_of(scalar);
}

char* bytes_of(const Buffer& buffer) { return static_cast<char*>(buffer.get()); }

}  // namespace

Call describe_call(const Problem& problem, const StageOptions& options) {
  Call call = describe_call(problem);
  call.result_on = options.result_on;
  call.launch = options.launch;
  call.threads = options.threads;
  return call;
}

Stage::Stage(Device& device, const Problem& problem, const StageOptions& options)
    : device_(device),
      options_(options),
      entries_(result_entries(problem)),
      call_(describe_call(problem, options)) {
  const auto allocate = [&](Side side, Slab& slab) {
    const std::size_t bytes = buffer_bytes(problem, side) + 2 * options.guard_bytes;
    slab.buffer = device.allocate(std::max<std::size_t>(bytes, 1));
    return first_element(problem, side, slab);
  };
  call_.x.data = allocate(Side::x, x_);
  if (operation(problem.op).reads_y()) call_.y.data = allocate(Side::y, y_);
  if (operation(problem.op).indexed) load_indices(problem);
  // The kernel has not yet said which format it writes, so there is room for the widest.
  result_ =
      device.allocate(result_bytes(entries_, Scalar::f64) + kResultGuardBytes, options.result_on);
  call_.result = result_.get();
}

void Stage::load(const Problem& problem) {
  load_operand(problem, Side::x, x_);
  if (operation(problem.op).reads_y()) load_operand(problem, Side::y, y_);
  device_.synchronize();
}

char* Stage::first_element(const Problem& problem, Side side, const Slab& slab) const {
  const Array& array = array_of(problem, side);
  const Index offset = array.layout.size() > 0 ? array.offset : 0;
  return bytes_of(slab.buffer) + options_.guard_bytes +
         static_cast<std::size_t>(offset) * size_of(problem.type);
}

void Stage::load_operand(const Problem& problem, Side side, Slab& slab) {
  const Array& array = array_of(problem, side);
  const std::size_t guard = options_.guard_bytes;
  const std::size_t bytes = buffer_bytes(problem, side);
  char* start = bytes_of(slab.buffer);
  const auto surround = [&](char* from, std::size_t count) {
    if (count > 0) device_.set_bytes(from, guard_byte(problem.op), count);
  };
  surround(start, guard);
  surround(start + guard + bytes, guard);
  if (array.data) {
    if (bytes > 0) device_.copy(start + guard, array.data.get(), bytes);
    slab.surrounded = false;
    return;
  }
  const bool dense = array.layout.rank == 1 && distinct_elements(array.layout) == array.capacity;
  if (!dense && !slab.surrounded && options_.fills_gaps) surround(start + guard, bytes);
  slab.surrounded = true;
  if (array.layout.size() > 0) {
    device_.fill(first_element(problem, side, slab), element_fill(problem, side));
  }
}

void Stage::load_indices(const Problem& problem) {
  const IndexArray& index = problem.index;
  const auto bytes = static_cast<std::size_t>(problem.x.layout.size() * (index.bits / 8));
  index_ = device_.allocate(std::max<std::size_t>(bytes, 1));
  call_.index.data = index_.get();
  if (bytes == 0) return;
  if (!index.data) {
    device_.fill(index_.get(), index_fill(problem));
  } else if (index.bits == 64) {
    device_.copy(index_.get(), index.data->data(), bytes);
  } else {
    const std::vector<std::int32_t> narrow(index.data->begin(), index.data->end());
    device_.copy(index_.get(), narrow.data(), bytes);
  }
}

Outcome Stage::run(const Kernel& kernel) {
  const std::size_t used = result_bytes(entries_, kernel.promise.result);
  const std::size_t watched = used + kResultGuardBytes;
  const std::uint8_t garbage = kGarbage[runs_++ % kGarbage.size()];
  if (options_.busy_microseconds > 0) device_.stay_busy(options_.busy_microseconds);
  device_.set_bytes(result_.get(), garbage, watched);
  kernel.run();
  device_.synchronize();

  Outcome outcome;
  if (kernel.inspect) outcome.path = kernel.inspect();
  std::vector<std::uint8_t> bytes(watched);
  device_.copy(bytes.data(), result_.get(), watched);
  outcome.value = decode(bytes.data(), kernel.promise.result, entries_);
  outcome.overran = std::any_of(bytes.begin() + static_cast<std::ptrdiff_t>(used), bytes.end(),
                                [&](std::uint8_t byte) { return byte != garbage; });
  return outcome;
}

}  // namespace dotbench::bench
