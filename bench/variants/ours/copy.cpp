#include "variants/ours/copy.hpp"

#include <algorithm>
#include <cstring>

#include "model/array.hpp"

namespace dotbench::bench {
namespace {

constexpr std::size_t kLeastBytesPerThread = 1 << 18;

void copy_on_host(char* to, const char* from, std::size_t bytes, int most_threads) {
  const auto threads =
      static_cast<int>(std::clamp<std::size_t>(bytes / kLeastBytesPerThread, 1, most_threads));
#pragma omp parallel for num_threads(threads) if (threads > 1)
  for (int thread = 0; thread < threads; ++thread) {
    const std::size_t begin = bytes * thread / threads;
    std::memcpy(to + begin, from + begin, bytes * (thread + 1) / threads - begin);
  }
}

// Of a view with gaps it copies as many bytes, from the lowest address on.
Kernel prepare_copy(const Call& call, Device& device) {
  const Layout& layout = call.x.layout;
  const Reach reach = reach_of(layout);
  const char* from = static_cast<const char*>(call.x.data) - reach.below * size_of(call.type);
  const std::size_t bytes =
      std::min(layout.size(), reach.below + reach.above + 1) * size_of(call.type);
  const auto run = [=, &device, threads = call.threads](void* result) {
    if (device.kind() == DeviceKind::gpu) return device.queue_copy(result, from, bytes);
    copy_on_host(static_cast<char*>(result), from, bytes, threads);
  };
  return {run, {natural_scalar(call.type), part_scalar(call.type)}};
}

}  // namespace

Variant copy_variant(DeviceKind device) {
  Variant variant;
  variant.name = device == DeviceKind::gpu ? "copy" : "cpu_copy";
  variant.summary = "copies x: the floor where a row gives a row, never ranked";
  variant.device = device;
  variant.role = Role::floor;
  variant.featured = variant.hides_refusals = true;
  variant.ops = ops_with(&Operation::gives_rows);
  variant.prepare = prepare_copy;
  return variant;
}

}  // namespace dotbench::bench
