// One call of an operation, as a variant sees it.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>

#include "dotbench/core/numbers.hpp"
#include "dotbench/core/view.hpp"

namespace dotbench::bench {

using detail::Layout;

enum class Op : std::uint8_t { dot, dotc, gather, batched, iamax, iamin, gemm };
enum class Type : std::uint8_t { f32, f64, f16, bf16, c64, c128 };
enum class ResultOn : std::uint8_t { device, host };

struct LaunchShape {
  int blocks = 0;
  int threads = 0;
};

struct Operand {
  const void* data = nullptr;  // The first logical element, in the device's memory.
  Layout layout;
  Index offset = 0;  // Of that element from a 256-byte boundary, so that alignment is known early.

  template <class T>
  View<T> view() const {
    return {static_cast<const T*>(data), layout};
  }
};

// The dense indices of a gather, one for each element of x.
struct Indices {
  const void* data = nullptr;
  int bits = 32;  // Signed, of 32 or 64 bits.
  int base = 0;
};

// The shapes suit the operation and stay inside their buffers: whoever builds a Call checks that.
struct Call {
  Op op = Op::dot;
  Type type = Type::f32;
  Operand x;
  Operand y;  // Unused by iamax and iamin.
  Indices index;
  // Dense, row by row, in the format that the kernel promises. It holds garbage before the call.
  void* result = nullptr;
  ResultOn result_on = ResultOn::device;
  std::optional<LaunchShape> launch;  // The user's choice, for the variants that take one.
  int threads = 1;                    // For CPU variants.
};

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
