#include "model/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/recipe.hpp"
#include "support/long_arrays.hpp"

namespace dotbench::bench {
namespace {

thread_local Values recycled;

std::uint64_t canonical_bits(double value) {
  return std::isnan(value) ? detail::Format<double>::kNan : detail::bit_cast<std::uint64_t>(value);
}

std::string format_value(double value, Op op, Type type) {
  if (std::isnan(value)) return "nan";
  if (operation(op).gives_index) return fmt::format("{:.0f}", value);
  if (natural_scalar(type) == Scalar::f32 && round_to(Type::f32, value) == value) {
    return fmt::format("{}", static_cast<float>(value));
  }
  return fmt::format("{}", value);
}

}  // namespace

Values decode(const void* bytes, Scalar scalar, Index count) {
  const Type type = type_of(scalar);
  const auto entry = [=](Index i) -> double {
    if (scalar == Scalar::i32) return static_cast<const std::int32_t*>(bytes)[i];
    if (scalar == Scalar::i64)
      return static_cast<double>(static_cast<const std::int64_t*>(bytes)[i]);
    return load_part(type, bytes, i);
  };
  Values values = std::exchange(recycled, {});
  if (static_cast<Index>(values.size()) != count) values = zeros<double>(count);
  for_each_entry(count, [&](Index i) { values[static_cast<std::size_t>(i)] = entry(i); });
  return values;
}

void recycle_if_long(Values& values) {
  if (static_cast<Index>(values.size()) >= kLongArray) recycled = std::exchange(values, {});
}

Values first_entries(const Values& values, std::size_t most) {
  return {values.begin(), values.begin() + std::min(values.size(), most)};
}

bool identical(double a, double b) { return canonical_bits(a) == canonical_bits(b); }

bool identical(const Values& a, const Values& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](double left, double right) { return identical(left, right); });
}

bool same_numbers(const Values& a, const Values& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](double left, double right) {
    return left == right || identical(left, right);
  });
}

double ulp_of(double value, FloatFormat format) {
  const int exponent = value == 0 ? format.least_exponent : std::ilogb(value);
  return std::ldexp(1.0, std::clamp(exponent, format.least_exponent, format.greatest_exponent) -
                             (format.precision - 1));
}

std::string hex_float(double value) {
  return std::isnan(value) ? "nan" : fmt::format("{:a}", value);
}

std::string format_values(const Values& values, Op op, Type type, std::size_t most) {
  std::string text;
  for (std::size_t i = 0; i < std::min(values.size(), most); ++i) {
    text += (i > 0 ? " " : "") + format_value(values[i], op, type);
  }
  return values.size() > most ? text + " ..." : text;
}

std::string digest(const Values& values) {
  std::uint64_t hash = 0;
  for (const double value : values) hash = random_bits(hash ^ canonical_bits(value), 0);
  return fmt::format("{:016x}", hash);
}

}  // namespace dotbench::bench
