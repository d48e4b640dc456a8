#include "cases/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <optional>

#include "cases/read_number.hpp"

namespace dotbench::bench {
namespace {

// Each in the order of its enum.
constexpr std::array kOps = {"dot", "dotc", "gather", "batched", "iamax", "iamin", "gemm"};
constexpr std::array kTypes = {"f32", "f64", "f16", "bf16", "c64", "c128"};
constexpr std::array kData = {"uniform", "positive", "wide_range", "ill_conditioned",
                              "whole_range"};
constexpr std::array kIndexOrders = {"ascending", "random"};
constexpr std::array kCaches = {"cold", "hot"};
constexpr std::array kResultPlaces = {"device", "host"};
constexpr std::array kDeviceKinds = {"cpu", "gpu"};
constexpr std::array kRoles = {"floor", "baseline", "candidate"};

template <class Enum, std::size_t kCount>
std::string name_in(const std::array<const char*, kCount>& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

template <class Enum, std::size_t kCount>
Enum parse_name(const std::array<const char*, kCount>& names, const char* what,
                std::string_view text) {
  for (std::size_t i = 0; i < kCount; ++i) {
    if (text == names[i]) return static_cast<Enum>(i);
  }
  throw UsageError(
      fmt::format("there is no {} '{}'. Choose from {}.", what, text, fmt::join(names, ", ")));
}

std::optional<Index> read_size(std::string_view text) {
  if (text.substr(0, 2) == "2^") {
    const auto exponent = read_number<int>(text.substr(2));
    if (!exponent || *exponent > 62) return std::nullopt;
    return Index{1} << *exponent;
  }
  if (text.find_first_of("eE") == std::string_view::npos) return read_number<Index>(text);
  const auto value = read_number<double>(text);
  if (!value || !(*value < 0x1p63) || *value != std::floor(*value)) return std::nullopt;
  return static_cast<Index>(*value);
}

}  // namespace

std::string name_of(Op op) { return name_in(kOps, op); }
std::string name_of(Type type) { return name_in(kTypes, type); }
std::string name_of(Data data) { return name_in(kData, data); }
std::string name_of(IndexOrder order) { return name_in(kIndexOrders, order); }
std::string name_of(Cache cache) { return name_in(kCaches, cache); }
std::string name_of(ResultOn where) { return name_in(kResultPlaces, where); }
std::string name_of(DeviceKind kind) { return name_in(kDeviceKinds, kind); }
std::string name_of(Role role) { return name_in(kRoles, role); }
std::string name_of(LaunchShape launch) {
  return fmt::format("{}x{}", launch.blocks, launch.threads);
}

Op parse_op(std::string_view text) { return parse_name<Op>(kOps, "operation", text); }
Type parse_type(std::string_view text) { return parse_name<Type>(kTypes, "type", text); }
Data parse_data(std::string_view text) { return parse_name<Data>(kData, "data", text); }
IndexOrder parse_index_order(std::string_view text) {
  return parse_name<IndexOrder>(kIndexOrders, "index order", text);
}
Cache parse_cache(std::string_view text) { return parse_name<Cache>(kCaches, "cache state", text); }
ResultOn parse_result_on(std::string_view text) {
  return parse_name<ResultOn>(kResultPlaces, "place for the result", text);
}

Index parse_size(std::string_view text) {
  if (const auto size = read_size(text)) return *size;
  throw UsageError(fmt::format(
      "'{}' is not a size. Write a whole number below 2^63, as 1000000, 1e6 or 2^20.", text));
}

Index parse_integer(std::string_view text) {
  const bool has_sign = !text.empty() && (text[0] == '-' || text[0] == '+');
  const auto size = read_size(text.substr(has_sign ? 1 : 0));
  if (!size) throw UsageError(fmt::format("'{}' is not a whole number below 2^63.", text));
  return text[0] == '-' ? -*size : *size;
}

Index parse_integer(std::string_view text, Index least, Index most) {
  const Index value = parse_integer(text);
  if (value >= least && value <= most) return value;
  throw UsageError(fmt::format("{} is out of range. Use {} to {}.", text, least, most));
}

double parse_positive(std::string_view text) {
  const auto value = read_number<double>(text);
  if (value && *value > 0 && std::isfinite(*value)) return *value;
  throw UsageError(fmt::format("'{}' is not a positive number.", text));
}

std::size_t parse_bytes(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  const std::size_t unit_at = std::min(upper.find_first_of("KMGTB "), upper.size());
  const std::string digits = upper.substr(0, unit_at);
  const std::string unit = upper.substr(unit_at + (upper[unit_at] == ' ' ? 1 : 0));
  const auto whole = read_size(digits);
  const double count =
      whole ? static_cast<double>(*whole) : read_number<double>(digits).value_or(0);

  double scale = unit.empty() || unit == "B" ? 1 : 0;
  for (int power = 1; power <= 4; ++power) {
    const std::string prefix(1, "KMGT"[power - 1]);
    if (unit == prefix || unit == prefix + "IB") scale = std::pow(1024, power);
    if (unit == prefix + "B") scale = std::pow(1000, power);
  }
  const double bytes = count * scale;
  if (bytes >= 1 && bytes < 0x1p63) return static_cast<std::size_t>(bytes);
  throw UsageError(
      fmt::format("'{}' is not an amount of memory. Write it as 512M, 1.5GiB or 2^30.", text));
}

LaunchShape parse_launch(std::string_view text) {
  const std::vector<std::string> pieces = split(text, 'x');
  if (pieces.size() == 2) {
    const int blocks = read_number<int>(pieces[0]).value_or(0);
    const int threads = read_number<int>(pieces[1]).value_or(0);
    if (blocks >= 1 && threads >= 1 && threads <= 1024) return {blocks, threads};
  }
  throw UsageError(fmt::format(
      "'{}' is not a launch shape. Write blocks and then 1 to 1024 threads, as 300x256.", text));
}

std::string format_size(Index size) {
  for (int exponent = 10; exponent < 63; ++exponent) {
    if (size == Index{1} << exponent) return fmt::format("2^{}", exponent);
  }
  return std::to_string(size);
}

std::string format_bytes(double bytes) {
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.4g} {}", bytes, kUnits[unit]);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces(1);
  for (const char c : text) {
    if (c == separator) {
      pieces.emplace_back();
    } else {
      pieces.back() += c;
    }
  }
  return pieces;
}

}  // namespace dotbench::bench
