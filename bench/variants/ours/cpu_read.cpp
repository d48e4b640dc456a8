// The CPU's floor: the skeleton of cpu_tuned with the arithmetic taken out.
#include <cstdint>
#include <cstring>

#include "dotbench/cpu/operations.hpp"
#include "variants/cpu_entries.hpp"
#include "variants/ours/elements.hpp"

namespace dotbench::bench {
namespace {

namespace host = detail::host;

// Depends on every byte, so that no load can be dropped.
struct Checksum {
  std::uint64_t bits;

  void merge(const Checksum& other) { bits ^= other.bits; }
};

std::uint64_t checksum(const char* x, const char* y, Index bytes) {
  return host::with_widest_vectors([=] {
    const auto word = [](const char* at) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, at, sizeof bits);
      return bits;
    };
    constexpr int kLanes = 32;
    std::uint64_t lanes[kLanes];
    const auto zero =
        detail::bit_cast<std::uint64_t>(detail::from_bits<double>(0));  // As in clear().
    host::for_lanes<kLanes>([&](int l) { lanes[l] = zero; });
    host::for_rows<sizeof lanes>(x, y, bytes, [&](const char* a, const char* b) {
      host::for_lanes<kLanes>([&](int l) { lanes[l] += word(a + 8 * l) ^ word(b + 8 * l); });
    });
    std::uint64_t bits = 0;
    for (const std::uint64_t lane : lanes) bits += lane;
    return bits;
  });
}

template <class T>
void add_tile(Checksum& sum, const host::Tile<T>& tile) {
  const auto* x = reinterpret_cast<const char*>(tile.x);
  const auto* y = reinterpret_cast<const char*>(tile.y);
  sum.bits ^= checksum(x, y != nullptr ? y : x, tile.size * sizeof(T));
}

template <class T>
struct Read {
  std::uint64_t operator()(const host::Terms<T>& terms, int threads) const {
    return host::reduce<Checksum>(terms, threads).bits;
  }
  std::uint64_t operator()(const host::Tile<T>& tile) const {
    Checksum sum{};
    add_tile(sum, tile);
    return sum.bits;
  }
};

template <class T>
std::uint64_t read_operands(const Call& call) {
  const Read<T> read;
  const auto read_one = [&](const View<T>& view) {
    const View<T> merged = detail::merge_dimensions(view, view).first;
    const host::ViewLoader<T> loader(merged);
    return read({loader, nullptr, merged.size()}, call.threads);
  };
  const View<T> x = call.x.view<T>();
  const View<T> y = call.y.view<T>();
  if (!operation(call.op).reads_y) return read_one(x);
  if (call.op == Op::gemm) return read_one(x) ^ read_one(y);
  if (call.op != Op::gather) return host::dot(read, x, y, false, call.threads);
  return with_indices(call, [&](const auto& index) {
    return host::gather(read, x, y, index, call.index.base, call.threads);
  });
}

}  // namespace

Variant cpu_read() {
  Variant variant = cpu_variant("cpu_read", "loads only: the floor, never ranked");
  variant.role = Role::floor;
  variant.featured = variant.takes_several_axes = true;
  variant.ops = library_ops();
  variant.prepare = [](const Call& call, Device&) {
    const auto read = with_element_type(
        call.type, [](auto element) { return &read_operands<decltype(element)>; });
    return Kernel{[read, call](void*) { [[maybe_unused]] const volatile auto kept = read(call); },
                  {}};
  };
  return variant;
}

}  // namespace dotbench::bench
