#include "devices/cpu_device.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "devices/cpu_cache.hpp"
#include "inputs/fill.hpp"
#include "judge/rows/row_bound.hpp"
#include "support/measuring.hpp"
#include "support/text.hpp"

namespace dotbench::bench {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kHugePageBytes = 2 << 20;
constexpr Index kSlotsPerTask = 1 << 12;
constexpr Index kLeastParallelSlots = 1 << 16;

// `narrow` restates what is known of the fill as constants, which takes those tests out of the
// loop.
template <class Narrow>
__attribute__((flatten)) void write_slots(void* buffer, Fill fill, Index begin, Index end,
                                          const Narrow& narrow) {
  narrow(fill);
  for (Index slot = begin; slot < end; ++slot) fill.write(buffer, slot);
}

template <Type kType, Data kData>
bool write_vector(void* buffer, const Fill& fill, Index begin, Index end) {
  const bool is_vector = fill.index_bits == 0 && fill.layout.rank == 1 && fill.keys.rank == 1;
  if (!is_vector || fill.elements.type != kType || fill.elements.data != kData) return false;
  write_slots(buffer, fill, begin, end, [](Fill& known) {
    known.index_bits = 0;
    known.layout.rank = known.keys.rank = 1;
    known.elements.type = kType;
    known.elements.data = kData;
  });
  return true;
}

// The usual inputs get their own loops, in which the compiler knows the type and the recipe.
void write_any(void* buffer, const Fill& fill, Index begin, Index end) {
  if (write_vector<Type::f32, Data::uniform>(buffer, fill, begin, end)) return;
  if (write_vector<Type::f64, Data::uniform>(buffer, fill, begin, end)) return;
  if (write_vector<Type::f32, Data::small_integers>(buffer, fill, begin, end)) return;
  if (write_vector<Type::f64, Data::small_integers>(buffer, fill, begin, end)) return;
  if (write_vector<Type::f16, Data::small_integers>(buffer, fill, begin, end)) return;
  if (write_vector<Type::bf16, Data::small_integers>(buffer, fill, begin, end)) return;
  if (write_vector<Type::f32, Data::zeros>(buffer, fill, begin, end)) return;
  if (write_vector<Type::f64, Data::zeros>(buffer, fill, begin, end)) return;
  if (write_vector<Type::f32, Data::marked_rows>(buffer, fill, begin, end)) return;
  write_slots(buffer, fill, begin, end, [](Fill&) {});
}

// A vector's slots are found without a division.
Fill as_vector_if_dense(Fill fill) {
  const Layout& layout = fill.layout;
  if (layout.rank == 2 && layout.strides[1] == 1 && layout.strides[0] == layout.shape[1])
    fill.layout = Layout{1, {layout.size()}, {1}};
  return fill;
}

class CpuDevice final : public Device {
 public:
  DeviceKind kind() const override { return DeviceKind::cpu; }
  Description describe() const override { return {{"device", cpu_model()}}; }
  std::size_t free_bytes() const override { return free_host_bytes(); }
  void* stream() const override { return nullptr; }

  Buffer allocate(std::size_t bytes, ResultOn /*where*/) override {
    const bool large = bytes >= kHugePageBytes;
    void* memory = nullptr;
    // The kernel grants more than it has, and kills the process later.
    if ((large && bytes > free_bytes()) ||
        posix_memalign(&memory, large ? kHugePageBytes : kAlignment, bytes) != 0) {
      throw OutOfMemory("the host cannot spare " + format_bytes(bytes));
    }
    if (large) madvise(memory, bytes, MADV_HUGEPAGE);  // Only advice, so a refusal is no error.
    return {memory, std::free};
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }

  // These two run in parallel also so that each page lies near a thread that will read it.
  void set_bytes(void* to, std::uint8_t value, std::size_t bytes) override {
#pragma omp parallel for schedule(static) if (bytes > 4 * kHugePageBytes)
    for (std::size_t at = 0; at < bytes; at += kHugePageBytes) {
      std::memset(static_cast<char*>(to) + at, value, std::min(kHugePageBytes, bytes - at));
    }
  }

  void fill(void* buffer, const Fill& given) override {
    const Fill fill = as_vector_if_dense(given);
    const Index slots = fill.slots();
#pragma omp parallel for schedule(static) if (slots >= kLeastParallelSlots)
    for (Index at = 0; at < slots; at += kSlotsPerTask) {
      write_any(buffer, fill, at, std::min(at + kSlotsPerTask, slots));
    }
  }

  void write(const std::vector<Write>& writes) override {
    for (const Write& write : writes) std::memcpy(write.to, &write.bits, write.bytes);
  }

  std::uint64_t checksum(const void* memory, std::size_t bytes) override {
    std::uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) if (bytes > kHugePageBytes)
    for (std::size_t i = 0; i < bytes / 8 + bytes % 8; ++i) sum += checksum_share(memory, bytes, i);
    return sum;
  }

  // Work on the host is done when its call returns, so nothing can be queued behind anything.
  void stay_busy(double /*microseconds*/) override {}
  void synchronize() override {}

  double time(const std::function<void()>& run, const Call& call, Cache cache,
              const TimerGuard& guard) override {
    write(guard.late_writes);
    if (cache == Cache::cold) evict_inputs(call);
    if (cache == Cache::hot) reread_small_inputs(call);
    const Stopwatch clock;
    run();
    const double seconds = clock.seconds();
    if (guard.before_copy) guard.before_copy();
    if (guard.bytes > 0) copy(guard.to, guard.from, guard.bytes);
    return std::max(seconds, 1e-9) * 1e6;
  }
};

}  // namespace

WorstRow Device::find_worst_row(const RowResult& result) {
  std::uint64_t worst = 0;
#pragma omp parallel for reduction(max                                         \
                                   : worst) if (result.rows * result.length >= \
                                                kLeastParallelSlots)
  for (Index row = 0; row < result.rows; ++row)
    worst = std::max(worst, judge_row(result, row, OneThread{}).key);
  return {worst};
}

std::unique_ptr<Device> open_cpu() { return std::make_unique<CpuDevice>(); }

std::string cpu_model() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.rfind("model name", 0) == 0 && colon != std::string::npos)
      return line.substr(colon + 2);
  }
  return "unknown CPU";
}

// Both libraries start new threads at their next parallel call.
void dismiss_idle_threads() {
#ifdef _OPENMP
  omp_pause_resource_all(omp_pause_soft);
#endif
  // What OpenBLAS itself calls before a fork. Its builds without a pool of their own lack it.
  static const auto stop_openblas =
      reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "blas_thread_shutdown_"));
  if (stop_openblas != nullptr) stop_openblas();
}

}  // namespace dotbench::bench
