// Flushing the inputs' own lines reaches every core's private cache, which one thread reading a
// large buffer does not, and it costs far less for small inputs.
#include "devices/cpu_cache.hpp"

#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "model/array.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kLineBytes = 64;
// Inputs this many times the size of the cache have pushed their own start out by their end.
constexpr Index kSelfEvictingMultiple = 8;

Index last_level_bytes() {
  constexpr Index kWhenUnknown = 64 << 20;
#ifdef _SC_LEVEL3_CACHE_SIZE
  static const Index reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
  if (reported > 0) return reported;
#endif
  return kWhenUnknown;
}

// `count` addresses, `step` bytes apart, that touch every line of an operand.
struct Lines {
  const char* first = nullptr;
  Index count = 0;
  Index step = kLineBytes;
};

Lines lines_of(const void* data, const Layout& layout, Index element_bytes) {
  if (data == nullptr || layout.size() == 0) return {};
  const Reach reach = reach_of(layout);
  const char* lowest = static_cast<const char*>(data) - reach.below * element_bytes;
  const Index stride_bytes = std::abs(layout.strides[0]) * element_bytes;
  if (layout.rank == 1 && stride_bytes > kLineBytes) return {lowest, layout.size(), stride_bytes};
  const auto into_line = static_cast<Index>(reinterpret_cast<std::uintptr_t>(lowest) % kLineBytes);
  const Index bytes = into_line + (reach.below + reach.above + 1) * element_bytes;
  return {lowest - into_line, detail::divide_up(bytes, kLineBytes), kLineBytes};
}

#if defined(__x86_64__)

bool has_clflushopt() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_CLFLUSHOPT) != 0;
}

void flush(const std::array<Lines, 4>& operands) {
  static const bool unordered = has_clflushopt();
  for (const Lines& lines : operands) {
    for (Index i = 0; i < lines.count; ++i) {
      if (unordered) {
        asm volatile("clflushopt %0" : : "m"(lines.first[i * lines.step]));
      } else {
        asm volatile("clflush %0" : : "m"(lines.first[i * lines.step]));
      }
    }
  }
  asm volatile("mfence" : : : "memory");
}

#elif defined(__aarch64__)

void flush(const std::array<Lines, 4>& operands) {
  for (const Lines& lines : operands) {
    for (Index i = 0; i < lines.count; ++i) {
      asm volatile("dc civac, %0" : : "r"(lines.first + i * lines.step) : "memory");
    }
  }
  asm volatile("dsb ish" : : : "memory");
}

#else

void flush(const std::array<Lines, 4>& /*operands*/) {
  static const std::vector<char> other(static_cast<std::size_t>(3 * last_level_bytes()), 1);
  const volatile char* bytes = other.data();
  for (std::size_t i = 0; i < other.size(); i += kLineBytes) static_cast<void>(bytes[i]);
}

#endif

std::array<Lines, 4> lines_of(const Call& call) {
  const auto element_bytes = static_cast<Index>(size_of(call.type));
  return {
      lines_of(call.x.data, call.x.layout, element_bytes),
      lines_of(call.y.data, call.y.layout, element_bytes),
      lines_of(call.index.data, Layout{1, {call.x.layout.shape[0]}, {1}}, call.index.bits / 8),
      lines_of(call.index.starts, Layout{1, {call.index.outputs + 1}, {1}}, call.index.bits / 8)};
}

}  // namespace

void reread_small_inputs(const Call& call) {
  constexpr Index kMostBytes = 128 << 10;
  // The cache's order of replacement is only roughly by age, so one pass leaves other lines in it.
  constexpr int kPasses = 4;
  const auto [x, y, index, starts] = lines_of(call);
  if ((x.count + y.count) * kLineBytes > kMostBytes + 2 * kLineBytes) return;
  for (int pass = 0; pass < kPasses; ++pass) {
    for (Index i = 0; i < std::max({x.count, y.count, index.count, starts.count}); ++i) {
      for (const Lines* lines : {&x, &y, &index, &starts}) {
        const volatile char* bytes = lines->first;
        if (i < lines->count) static_cast<void>(bytes[i * lines->step]);
      }
    }
  }
}

void evict_inputs(const Call& call) {
  const std::array<Lines, 4> operands = lines_of(call);
  // A call reads all of x, and perhaps only a little of y.
  const Index lines_read = std::min(operands[0].count, distinct_elements(call.x.layout)) +
                           std::min(operands[1].count, operands[0].count);
  if (lines_read * kLineBytes < kSelfEvictingMultiple * last_level_bytes()) flush(operands);
}

}  // namespace dotbench::bench
