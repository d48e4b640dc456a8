// The element types, stated once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include "dotbench/core/numbers.hpp"

namespace dotbench::bench {

enum class Type : std::uint8_t { f32, f64, f16, bf16, c64, c128 };
inline constexpr Type kAllTypes[] = {Type::f32,  Type::f64, Type::f16,
                                     Type::bf16, Type::c64, Type::c128};

// The format of a real number, of each part of a complex one, or of an index.
enum class Scalar : std::uint8_t { f16, bf16, f32, f64, i32, i64 };

struct FloatFormat {
  int precision;
  int least_exponent;  // Of the smallest normal number.
  int greatest_exponent;
};

struct TypeRow {
  const char* name;
  FloatFormat format;  // Of each part.
  int parts;
  std::size_t bytes;
  Scalar part;
  Scalar arithmetic;  // What its sums are usually kept in.
};

// A switch, because a kernel cannot read a table in host memory.
DOTBENCH_HOST_DEVICE constexpr TypeRow row_of(Type type) {
  // clang-format off
  switch (type) {
    case Type::f32:  return {"f32",  {24, -126, 127},   1, 4,  Scalar::f32,  Scalar::f32};
    case Type::f64:  return {"f64",  {53, -1022, 1023}, 1, 8,  Scalar::f64,  Scalar::f64};
    case Type::f16:  return {"f16",  {11, -14, 15},     1, 2,  Scalar::f16,  Scalar::f32};
    case Type::bf16: return {"bf16", {8, -126, 127},    1, 2,  Scalar::bf16, Scalar::f32};
    case Type::c64:  return {"c64",  {24, -126, 127},   2, 8,  Scalar::f32,  Scalar::f32};
    case Type::c128: return {"c128", {53, -1022, 1023}, 2, 16, Scalar::f64,  Scalar::f64};
  }
  // clang-format on
  return {};
}

DOTBENCH_HOST_DEVICE constexpr FloatFormat format_of(Type type) { return row_of(type).format; }
DOTBENCH_HOST_DEVICE constexpr int parts_of(Type type) { return row_of(type).parts; }
DOTBENCH_HOST_DEVICE constexpr std::size_t size_of(Type type) { return row_of(type).bytes; }
constexpr Scalar natural_scalar(Type type) { return row_of(type).arithmetic; }
DOTBENCH_HOST_DEVICE constexpr Scalar part_scalar(Type type) { return row_of(type).part; }

// These two take a floating-point scalar, and give its real type.
constexpr Type type_of(Scalar scalar) {
  for (const Type type : kAllTypes) {
    if (part_scalar(type) == scalar) return type;
  }
  return Type::f64;
}
constexpr FloatFormat format_of(Scalar scalar) { return format_of(type_of(scalar)); }

constexpr std::size_t size_of(Scalar scalar) {
  return scalar == Scalar::i32 ? sizeof(std::int32_t) : size_of(type_of(scalar));
}

// Calls `visit(T{})` with the element type that `type` names.
template <class Visitor>
decltype(auto) with_element_type(Type type, Visitor&& visit) {
  switch (type) {
    case Type::f32:
      return visit(float{});
    case Type::f64:
      return visit(double{});
    case Type::f16:
      return visit(Half{});
    case Type::bf16:
      return visit(BFloat16{});
    case Type::c64:
      return visit(Complex<float>{});
    case Type::c128:
      return visit(Complex<double>{});
  }
  throw std::logic_error("unknown element type");
}

}  // namespace dotbench::bench
