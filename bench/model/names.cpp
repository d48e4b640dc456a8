#include "model/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace dotbench::bench {
namespace {

// Each in the order of its enum.
constexpr std::array kData = {"uniform", "positive", "wide_range", "ill_conditioned",
                              "whole_range"};
constexpr std::array kIndexOrders = {"ascending", "random", "skewed"};
constexpr std::array kArrangements = {"stored",  "indexed",  "equal",  "skewed",
                                      "5-point", "27-point", "random", "power-law"};
constexpr std::array kCaches = {"cold", "hot"};
constexpr std::array kTimingModes = {"call", "stream", "graph"};
constexpr std::array kResultPlaces = {"device", "host"};
constexpr std::array kDeviceKinds = {"cpu", "gpu"};
constexpr std::array kRoles = {"floor", "baseline", "candidate"};

template <class Enum, std::size_t kCount>
std::string name_in(const std::array<const char*, kCount>& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

template <class Enum>
Enum parse_among(const std::vector<Enum>& values, const char* what, std::string_view text) {
  Words names;
  for (const Enum value : values) {
    if (text == names.emplace_back(name_of(value))) return value;
  }
  throw UsageError(
      fmt::format("there is no {} '{}'. Choose from {}.", what, text, fmt::join(names, ", ")));
}

template <class Enum>
Enum parse_name(std::size_t count, const char* what, std::string_view text) {
  std::vector<Enum> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<Enum>(i);
  return parse_among(values, what, text);
}

}  // namespace

std::string name_of(Op op) { return operation(op).name; }
std::string name_of(Type type) { return row_of(type).name; }
std::string name_of(Data data) { return name_in(kData, data); }
std::string name_of(IndexOrder order) { return name_in(kIndexOrders, order); }
std::string name_of(Arrangement arrangement) { return name_in(kArrangements, arrangement); }
std::string name_of(Cache cache) { return name_in(kCaches, cache); }
std::string name_of(TimingMode mode) { return name_in(kTimingModes, mode); }
std::string name_of(ResultOn where) { return name_in(kResultPlaces, where); }
std::string name_of(DeviceKind kind) { return name_in(kDeviceKinds, kind); }
std::string name_of(Role role) { return name_in(kRoles, role); }
std::string name_of(LaunchShape launch) {
  return fmt::format("{}x{}", launch.blocks, launch.threads);
}

std::string listed_types() {
  Words names;
  for (const Type type : kAllTypes) names.push_back(name_of(type));
  return listed(names, "or");
}

Op parse_op(std::string_view text) { return parse_among(all_ops(), "operation", text); }
Type parse_type(std::string_view text) {
  return parse_name<Type>(std::size(kAllTypes), "type", text);
}
Data parse_data(std::string_view text) { return parse_name<Data>(kData.size(), "data", text); }
IndexOrder parse_index_order(std::string_view text) {
  return parse_name<IndexOrder>(kIndexOrders.size(), "index order", text);
}
Arrangement parse_lengths(std::string_view text) {
  return parse_among<Arrangement>({Arrangement::equal, Arrangement::skewed}, "kind of lengths",
                                  text);
}
std::optional<Arrangement> generated_matrix(std::string_view text) {
  for (const Arrangement matrix : {Arrangement::five_point, Arrangement::twenty_seven_point,
                                   Arrangement::random, Arrangement::power_law}) {
    if (text == name_of(matrix)) return matrix;
  }
  return std::nullopt;
}
Cache parse_cache(std::string_view text) {
  return parse_name<Cache>(kCaches.size(), "cache state", text);
}
TimingMode parse_timing(std::string_view text) {
  return parse_name<TimingMode>(kTimingModes.size(), "way of timing", text);
}
ResultOn parse_result_on(std::string_view text) {
  return parse_name<ResultOn>(kResultPlaces.size(), "place for the result", text);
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

}  // namespace dotbench::bench
