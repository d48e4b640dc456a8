// Elements of a type known only at run time. A double holds every part of every type exactly.
#pragma once

#include <cstddef>
#include <cstdint>

#include "dotbench/core/arithmetic.hpp"
#include "model/types.hpp"

namespace dotbench::bench {

// Rounds once, to nearest with ties to even, into a 16-bit format.
DOTBENCH_HOST_DEVICE inline std::uint16_t round_to_16_bits(double value, FloatFormat format) {
  using Wide = detail::Format<double>;
  const auto bits = detail::bit_cast<std::uint64_t>(value);
  const std::uint64_t sign = bits >> 63U << 15U;
  const std::uint64_t magnitude = bits & ~Wide::kSignBit;
  const int fraction_bits = format.precision - 1;
  const std::uint64_t infinity = std::uint64_t{0x7fff} >> fraction_bits << fraction_bits;
  if (magnitude > Wide::kInfinity) return 0x7fff;

  const int exponent = static_cast<int>(magnitude >> 52U) - 1023;
  if (exponent > format.greatest_exponent) return static_cast<std::uint16_t>(sign | infinity);
  const int scale = detail::larger(exponent, format.least_exponent);
  const int dropped = 52 - fraction_bits + scale - exponent;
  if (dropped > 53) return static_cast<std::uint16_t>(sign);
  const std::uint64_t significand = (magnitude & (Wide::kHiddenBit - 1)) | Wide::kHiddenBit;
  const std::uint64_t half = std::uint64_t{1} << (dropped - 1);
  const std::uint64_t kept = (significand + half - 1 + (significand >> dropped & 1U)) >> dropped;
  // The hidden bit, and a carry out of the significand, each step the exponent field.
  const auto field = static_cast<std::uint64_t>(scale - format.least_exponent);
  return static_cast<std::uint16_t>(sign | ((field << fraction_bits) + kept));
}

DOTBENCH_HOST_DEVICE inline Half to_half(double value) {
  return {round_to_16_bits(value, format_of(Type::f16))};
}

DOTBENCH_HOST_DEVICE inline BFloat16 to_bfloat16(double value) {
  return {round_to_16_bits(value, format_of(Type::bf16))};
}

// These two count real numbers: part p of element i is at i * parts_of(type) + p.
DOTBENCH_HOST_DEVICE inline void store_part(Type type, void* buffer, Index at, double value) {
  if (type == Type::f16) {
    static_cast<Half*>(buffer)[at] = to_half(value);
  } else if (type == Type::bf16) {
    static_cast<BFloat16*>(buffer)[at] = to_bfloat16(value);
  } else if (part_scalar(type) == Scalar::f32) {
    static_cast<float*>(buffer)[at] = detail::to_float(value);
  } else {
    static_cast<double*>(buffer)[at] = value;
  }
}

DOTBENCH_HOST_DEVICE inline double load_part(Type type, const void* buffer, Index at) {
  if (type == Type::f16) return detail::widen(static_cast<const Half*>(buffer)[at]);
  if (type == Type::bf16) return detail::widen(static_cast<const BFloat16*>(buffer)[at]);
  if (part_scalar(type) == Scalar::f32) return static_cast<const float*>(buffer)[at];
  return static_cast<const double*>(buffer)[at];
}

// What store_part would keep of a value.
inline double round_to(Type type, double value) {
  if (type == Type::f16) return detail::widen(to_half(value));
  if (type == Type::bf16) return detail::widen(to_bfloat16(value));
  if (part_scalar(type) == Scalar::f32) return detail::to_float(value);
  return value;
}

}  // namespace dotbench::bench
