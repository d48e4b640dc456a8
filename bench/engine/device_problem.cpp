#include "engine/device_problem.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

namespace dotbench::bench {
namespace {

// Repeated, in every format: a number that no small sum of integers gives, and NaN.
constexpr std::uint8_t kHugeGarbage = 0x5a;
constexpr std::uint8_t kNanGarbage = 0xff;
constexpr double kLateMicroseconds = 1000;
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

bool have_same_values(const Problem& a, const Problem& b) {
  const auto fields = [](const Problem& problem) {
    const Recipe& r = problem.recipe;
    return std::tie(problem.x.data, r.data, r.seed, r.magnitude, r.period_bits, r.pass, r.sparse_y);
  };
  return fields(a) == fields(b);
}

}  // namespace

DeviceProblem::DeviceProblem(Device& device, const Problem& problem, const CallOptions& options)
    : device_(device),
      options_(options),
      entries_(result_entries(problem)),
      call_(describe_call(problem, options)) {
  if (options.in_place) options_.guard_bytes = 0;
  const auto place = [&](Side side, Slab& slab) {
    slab.buffer = options.in_place
                      ? std::const_pointer_cast<void>(array_of(problem, side).data)
                      : allocate(buffer_bytes(problem, side) + 2 * options.guard_bytes);
    return first_element(problem, side, slab);
  };
  call_.x.data = place(Side::x, x_);
  if (operation(problem.op).reads_y()) call_.y.data = place(Side::y, y_);
  if (operation(problem.op).indexed()) load_indices(problem);
  // The kernel has not yet said which format it writes, so there is room for the widest.
  result_ = allocate(result_bytes(entries_, Scalar::f64) + kResultGuardBytes, options.result_on);
  call_.result = result_.get();
}

Buffer DeviceProblem::allocate(std::size_t bytes, ResultOn where) const {
  bytes = std::max<std::size_t>(bytes, 1);
  return options_.reuses_buffers ? device_.allocate_reused(bytes, where)
                                 : device_.allocate(bytes, where);
}

void DeviceProblem::load(const Problem& problem) {
  if (loaded_ && have_same_values(*loaded_, problem)) return;
  loaded_ = problem;
  reference.reset();
  if (options_.in_place) return;
  load_operand(problem, Side::x, x_);
  if (operation(problem.op).reads_y()) load_operand(problem, Side::y, y_);
  device_.synchronize();
}

void DeviceProblem::forget() {
  loaded_.reset();
  x_.surrounded = y_.surrounded = false;
  garbage_ = 0;  // So that a repeated test meets the same.
}

void DeviceProblem::rewrite_x_late() {
  if (!loaded_) return;
  device_.set_bytes(bytes_of(x_.buffer) + options_.guard_bytes, guard_byte(call_.op),
                    buffer_bytes(*loaded_, Side::x));
  device_.synchronize();
  device_.stay_busy(kLateMicroseconds);
  load_operand(*loaded_, Side::x, x_);
}

char* DeviceProblem::first_element(const Problem& problem, Side side, const Slab& slab) const {
  const Array& array = array_of(problem, side);
  const Index offset = array.layout.size() > 0 ? array.offset : 0;
  return bytes_of(slab.buffer) + options_.guard_bytes +
         static_cast<std::size_t>(offset) * size_of(problem.type);
}

void DeviceProblem::load_operand(const Problem& problem, Side side, Slab& slab) {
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

void DeviceProblem::load_indices(const Problem& problem) {
  const IndexArray& index = problem.index;
  const auto bytes = static_cast<std::size_t>(problem.x.layout.size() * (index.bits / 8));
  index_ = allocate(bytes);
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

void DeviceProblem::spoil_result(Scalar scalar, bool zeros) {
  garbage_ = garbage_ == kHugeGarbage ? kNanGarbage : kHugeGarbage;
  const std::size_t used = result_bytes(entries_, scalar);
  device_.set_bytes(result_.get(), garbage_, used + kResultGuardBytes);
  if (zeros) device_.set_bytes(result_.get(), 0, used);
}

std::optional<Values> DeviceProblem::read_result(Scalar scalar) const {
  std::vector<std::uint8_t> bytes(result_bytes(entries_, scalar) + kResultGuardBytes);
  device_.copy(bytes.data(), result_.get(), bytes.size());
  const auto untouched = [this](std::uint8_t byte) { return byte == garbage_; };
  if (!std::all_of(bytes.end() - kResultGuardBytes, bytes.end(), untouched)) return std::nullopt;
  return decode(bytes.data(), scalar, entries_);
}

}  // namespace dotbench::bench
