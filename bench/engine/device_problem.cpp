#include "engine/device_problem.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <tuple>
#include <vector>

#include "judge/judged_operation.hpp"
#include "support/long_arrays.hpp"
#include "support/text.hpp"

namespace dotbench::bench {
namespace {

// Repeated, in every format: a number that no small sum of integers gives, and NaN.
constexpr std::uint8_t kHugeGarbage = 0x5a;
constexpr std::uint8_t kNanGarbage = 0xff;
constexpr double kLateMicroseconds = 1000;
constexpr std::size_t kResultGuardBytes = 256;  // On either side.
constexpr std::size_t kMostSlots = 100;
constexpr std::size_t kMostSlotBytes = 16 << 20;  // Of them all, if there are more than two.

std::size_t buffer_bytes(const Problem& problem, Side side) {
  return static_cast<std::size_t>(array_of(problem, side).capacity) * size_of(problem.type);
}

std::size_t result_bytes(Index entries, Scalar scalar) {
  return static_cast<std::size_t>(entries) * size_of(scalar);
}

char* bytes_of(const Buffer& buffer) { return static_cast<char*>(buffer.get()); }

Buffer reserve_addresses(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw OutOfMemory("the host cannot reserve " + format_bytes(bytes));
  return {memory, [bytes](void* reserved) { munmap(reserved, bytes); }};
}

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
      result_stays_(judged(problem.op).large_results != nullptr),
      widest_(result_stays_ ? natural_scalar(problem.type) : Scalar::f64),
      slot_bytes_((result_bytes(entries_, widest_) / kResultGuardBytes + 3) * kResultGuardBytes),
      slots_(options.timing == TimingMode::call
                 ? 1
                 : static_cast<int>(
                       std::clamp<std::size_t>(kMostSlotBytes / slot_bytes_, 2, kMostSlots))),
      call_(describe_call(problem, options)) {
  if (options.in_place) options_.guard_bytes = 0;
  const auto place = [&](Side side, Slab& slab) {
    slab.layout = array_of(problem, side).layout;
    slab.bytes = buffer_bytes(problem, side) + 2 * options_.guard_bytes;
    slab.buffer = options.in_place ? std::const_pointer_cast<void>(array_of(problem, side).data)
                                   : allocate(slab.bytes);
    return first_element(problem, side, slab);
  };
  call_.x.data = place(Side::x, x_);
  if (operation(problem.op).reads_y) call_.y.data = place(Side::y, y_);
  if (operation(problem.op).takes_index) load_indices(problem);
  if (operation(problem.op).takes_starts)
    call_.index.starts = load_list(problem.pattern->starts(), problem.index.base, starts_);
  result_ = allocate(watched_bytes(widest_, slots_), options.result_on);
}

void* DeviceProblem::result(int slot) const {
  return bytes_of(result_) + slot * slot_bytes_ + kResultGuardBytes;
}

Buffer DeviceProblem::allocate(std::size_t bytes, ResultOn where) const {
  bytes = std::max<std::size_t>(bytes, 1);
  if (is_only_reserved(device_.kind(), options_)) return reserve_addresses(bytes);
  return options_.reuses_buffers ? device_.allocate_reused(bytes, where)
                                 : device_.allocate(bytes, where);
}

void DeviceProblem::load(const Problem& problem, const Edits& edits) {
  if (!loaded_ || !have_same_values(*loaded_, problem)) load_anew(problem);
  if (!edits.empty() || !edits_.empty()) edit(edits);
}

void DeviceProblem::load_anew(const Problem& problem) {
  loaded_ = problem;
  edits_.clear();
  noted_.reset();
  reference.reset();
  if (options_.in_place) return;
  load_operand(problem, Side::x, x_);
  if (operation(problem.op).reads_y) load_operand(problem, Side::y, y_);
  device_.synchronize();
}

void DeviceProblem::forget() {
  loaded_.reset();
  edits_.clear();
  x_.surrounded = y_.surrounded = false;
  garbage_ = 0;  // So that a repeated test meets the same.
}

void DeviceProblem::rewrite_x_late(double microseconds) {
  if (!loaded_) return;
  device_.set_bytes(bytes_of(x_.buffer) + options_.guard_bytes, judged(call_.op).guard_byte,
                    buffer_bytes(*loaded_, Side::x));
  device_.synchronize();
  device_.stay_busy(kLateMicroseconds + microseconds);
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
  slab.values.emplace(problem, side);
  const auto surround = [&](char* from, std::size_t count) {
    if (count > 0) device_.set_bytes(from, judged(problem.op).guard_byte, count);
  };
  surround(start, guard);
  surround(start + guard + bytes, guard);
  if (array.data) {
    if (bytes > 0) device_.copy(start + guard, array.data.get(), bytes);
    slab.surrounded = false;
    return;
  }
  const bool dense =
      !may_overlap(array.layout) && distinct_elements(array.layout) == array.capacity;
  if (!dense && !slab.surrounded && options_.fills_gaps) surround(start + guard, bytes);
  slab.surrounded = true;
  if (array.layout.size() == 0) return;
  if (is_filled_by_host(problem)) return fill_from_host(problem, side, slab);
  device_.fill(first_element(problem, side, slab), element_fill(problem, side));
}

void DeviceProblem::fill_from_host(const Problem& problem, Side side, const Slab& slab) {
  const Array& array = array_of(problem, side);
  if (may_overlap(array.layout) || distinct_elements(array.layout) < array.layout.size())
    throw Unsupported("terms that share their memory cannot cancel within each output");
  std::vector<std::uint8_t> bytes(buffer_bytes(problem, side), judged(problem.op).guard_byte);
  for_each_entry(array.layout.size(), [&](Index i) {
    store_part(problem.type, bytes.data(), array.offset + array.layout.offset_of(i),
               (*slab.values)[i].re);
  });
  device_.copy(bytes_of(slab.buffer) + options_.guard_bytes, bytes.data(), bytes.size());
}

const void* DeviceProblem::load_list(const std::vector<Index>& list, int base, Slab& slab) {
  const auto count = static_cast<Index>(list.size());
  slab.buffer = allocate(slab.bytes = list.size() * (call_.index.bits / 8));
  const auto copy_as = [&](auto integers) {
    for_each_entry(count, [&](Index i) { integers[i] = list[i] + base; });
    if (count > 0) device_.copy(slab.buffer.get(), integers.data(), slab.bytes);
  };
  if (call_.index.bits == 32) copy_as(zeros<std::int32_t>(count));
  if (call_.index.bits == 64) copy_as(zeros<std::int64_t>(count));
  return slab.buffer.get();
}

void DeviceProblem::load_indices(const Problem& problem) {
  const IndexArray& index = problem.index;
  if (problem.pattern) {
    call_.index.data = load_list(problem.pattern->index(), index.base, index_);
  } else if (index.data) {
    call_.index.data = load_list(*index.data, 0, index_);
  } else {
    index_.buffer = allocate(index_.bytes = problem.x.layout.size() * (index.bits / 8));
    call_.index.data = index_.buffer.get();
    if (index_.bytes > 0) device_.fill(index_.buffer.get(), index_fill(problem));
  }
}

// A stored element goes back byte for byte, since NaN has many forms.
std::vector<Write> DeviceProblem::writes_for(const Edit& edit, bool undoes) const {
  const bool in_x = edit.side == Side::x;
  const Operand& operand = in_x ? call_.x : call_.y;
  const std::optional<ElementReader>& loaded = (in_x ? x_ : y_).values;
  const Complex<double> value = undoes && loaded ? (*loaded)[edit.position] : edit.value;
  const char* stored = undoes && loaded_
                           ? static_cast<const char*>(array_of(*loaded_, edit.side).data.get())
                           : nullptr;
  const int parts = parts_of(call_.type);
  const auto bytes = static_cast<int>(size_of(call_.type)) / parts;
  std::vector<Write> writes;
  for (int part = 0; part < parts; ++part) {
    const Index at = ((in_x ? x_ : y_).layout.offset_of(edit.position) * parts + part) * bytes;
    alignas(double) std::byte encoded[sizeof(double)] = {};
    store_part(call_.type, encoded, 0, part == 0 ? value.re : value.im);
    Write& write = writes.emplace_back(
        Write{static_cast<char*>(const_cast<void*>(operand.data)) + at, 0, bytes});
    const void* from = stored != nullptr ? stored + operand.offset * parts * bytes + at
                                         : static_cast<const void*>(encoded);
    std::memcpy(&write.bits, from, bytes);
  }
  return writes;
}

// It makes only the first `count`, and leaves the others to the caller.
void DeviceProblem::make_edits(const Edits& edits, std::size_t count) {
  std::map<void*, Write> by_address;
  for (const Edit& earlier : edits_) {
    for (const Write& write : writes_for(earlier, true)) by_address[write.to] = write;
  }
  for (std::size_t i = 0; i < count; ++i) {
    for (const Write& write : writes_for(edits[i], false)) by_address[write.to] = write;
  }
  std::vector<Write> writes;
  writes.reserve(by_address.size());
  for (const auto& [address, write] : by_address) writes.push_back(write);
  device_.write(writes);
  edits_ = edits;
}

void DeviceProblem::edit(const Edits& edits) { make_edits(edits, edits.size()); }

std::uint64_t DeviceProblem::checksum() {
  edit({});
  std::uint64_t sum = 0;
  for (const Slab* slab : {&x_, &y_, &index_, &starts_}) {
    // Gaps that were left untouched can be larger than the memory.
    if (slab->bytes > 0 && options_.fills_gaps && !options_.in_place) {
      sum = scramble(sum) + device_.checksum(slab->buffer.get(), slab->bytes);
    }
  }
  return sum;
}

void DeviceProblem::note_inputs() {
  if (!noted_) noted_ = checksum();
}

bool DeviceProblem::inputs_changed() { return noted_ != checksum(); }

std::size_t DeviceProblem::watched_bytes(Scalar scalar, int calls) const {
  return (calls - 1) * slot_bytes_ +
         (result_bytes(entries_, scalar) + 2 * kResultGuardBytes) / 16 * 16;
}

void DeviceProblem::make_result_copy() const {
  if (!result_copy_)
    result_copy_ = device_.allocate_reused(watched_bytes(widest_, slots_),
                                           result_stays_ ? options_.result_on : ResultOn::host);
}

TimerGuard DeviceProblem::set_up_timing(const Edits& edits, Scalar scalar, int calls) {
  make_result_copy();
  make_edits(edits, edits.empty() ? 0 : edits.size() - 1);
  spoil_result(scalar, false, calls);
  TimerGuard guard{{}, result_.get(), result_copy_.get(), watched_bytes(scalar, calls)};
  if (!edits.empty()) guard.late_writes = writes_for(edits.back(), false);
  guard.late_writes.push_back(
      {result(), garbage_ * 0x0101010101010101U, static_cast<int>(size_of(scalar))});
  return guard;
}

void DeviceProblem::spoil_result(Scalar scalar, bool zeros, int calls) {
  garbage_ = garbage_ == kHugeGarbage ? kNanGarbage : kHugeGarbage;
  device_.set_bytes(result_.get(), garbage_, watched_bytes(scalar, calls));
  if (zeros) device_.set_bytes(result(), 0, result_bytes(entries_, scalar));
}

std::optional<Values> DeviceProblem::result_in(const std::uint8_t* watched, Scalar scalar) const {
  const std::uint8_t* result = watched + kResultGuardBytes;
  const auto untouched = [this](std::uint8_t byte) { return byte == garbage_; };
  if (!std::all_of(watched, result, untouched) ||
      !std::all_of(result + result_bytes(entries_, scalar), watched + watched_bytes(scalar),
                   untouched)) {
    return std::nullopt;
  }
  return decode(result, scalar, entries_);
}

std::optional<Values> DeviceProblem::first_entries_at(const void* result, Scalar scalar) const {
  constexpr Index kEntries = 1024;
  const std::size_t bytes = result_bytes(entries_, scalar);
  std::vector<std::uint8_t> guards(watched_bytes(scalar) - bytes);
  const auto* start = static_cast<const char*>(result);
  device_.copy(guards.data(), start - kResultGuardBytes, kResultGuardBytes);
  device_.copy(&guards[kResultGuardBytes], start + bytes, guards.size() - kResultGuardBytes);
  if (guards != std::vector<std::uint8_t>(guards.size(), garbage_)) return std::nullopt;
  return entries(result, scalar, 0, std::min(entries_, kEntries));
}

const void* DeviceProblem::copy_when_timer_stopped(int slot) const {
  return bytes_of(result_copy_) + slot * slot_bytes_ + kResultGuardBytes;
}

Values DeviceProblem::entries(const void* result, Scalar scalar, Index first, Index count) const {
  if (count == 0) return {};
  std::vector<std::uint8_t> bytes(result_bytes(count, scalar));
  device_.copy(bytes.data(), static_cast<const char*>(result) + result_bytes(first, scalar),
               bytes.size());
  return decode(bytes.data(), scalar, count);
}

std::optional<Values> DeviceProblem::result_when_timer_stopped(Scalar scalar, int slot) const {
  if (result_stays_) return first_entries_at(copy_when_timer_stopped(slot), scalar);
  return result_in(static_cast<const std::uint8_t*>(result_copy_.get()) + slot * slot_bytes_,
                   scalar);
}

std::optional<Values> DeviceProblem::read_result(Scalar scalar, int slot) const {
  if (result_stays_) return first_entries_at(result(slot), scalar);
  if (entries_ >= kLongArray) {
    make_result_copy();
    device_.copy(bytes_of(result_copy_) + slot * slot_bytes_,
                 bytes_of(result_) + slot * slot_bytes_, watched_bytes(scalar));
    return result_when_timer_stopped(scalar, slot);
  }
  std::vector<std::uint8_t> bytes(watched_bytes(scalar));
  device_.copy(bytes.data(), bytes_of(result_) + slot * slot_bytes_, bytes.size());
  return result_in(bytes.data(), scalar);
}

}  // namespace dotbench::bench
