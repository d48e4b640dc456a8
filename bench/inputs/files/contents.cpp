#include "inputs/files/contents.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "model/elements.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

template <class T>
void put(T value, std::byte* to) {
  std::memcpy(to, &value, sizeof value);
}

template <class Integer>
bool store_index(long double value, std::byte* to) {
  using Limits = std::numeric_limits<Integer>;
  if (!(value >= Limits::min() && value <= Limits::max())) return false;
  put(static_cast<Integer>(value), to);
  return static_cast<Integer>(value) == value;
}

template <class T>
bool store_rounded(T rounded, long double value, std::byte* to) {
  put(rounded, to);
  return std::isfinite(detail::widen(rounded)) || !std::isfinite(value);
}

// The odd one of the two nearest doubles keeps its side of every narrower format's ties.
double to_odd_double(long double value) {
  const auto nearest = static_cast<double>(value);
  if (nearest == value || (detail::bit_cast<std::uint64_t>(nearest) & 1U) != 0) return nearest;
  return std::nextafter(nearest, value > nearest ? HUGE_VAL : -HUGE_VAL);
}

}  // namespace

std::size_t Element::scalar_bytes() const { return size_of(scalar); }

std::string Element::name() const {
  if (is_index()) return "an index";
  if (scalar_bytes() == 2) return scalar == Scalar::f16 ? "f16" : "bf16";
  return (parts == 2 ? "c" : "f") + std::to_string(8 * bytes());
}

Element element_of(Type type) { return {part_scalar(type), parts_of(type)}; }

bool store(Scalar scalar, long double value, std::byte* to) {
  switch (scalar) {
    case Scalar::f16:
      return store_rounded(to_half(to_odd_double(value)), value, to);
    case Scalar::bf16:
      return store_rounded(to_bfloat16(to_odd_double(value)), value, to);
    case Scalar::f32:
      return store_rounded(static_cast<float>(value), value, to);
    case Scalar::f64:
      return store_rounded(static_cast<double>(value), value, to);
    case Scalar::i32:
      return store_index<std::int32_t>(value, to);
    case Scalar::i64:
      return store_index<std::int64_t>(value, to);
  }
  return false;
}

void require_room(std::size_t count, const ReadOptions& options) {
  if (count <= options.max_bytes / options.element.bytes()) return;
  throw UsageError(fmt::format("{} elements of {} bytes do not fit in the {} MiB of memory left",
                               count, options.element.bytes(), options.max_bytes >> 20U));
}

std::string excerpt(std::string_view text, std::size_t longest) {
  std::string shown = "'";
  for (const char c : text.substr(0, longest)) {
    const bool printable = c >= ' ' && c <= '~';
    shown += printable ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<std::uint8_t>(c));
  }
  return shown + (text.size() > longest ? "...'" : "'");
}

}  // namespace dotbench::bench::files
