// From the C interface's numbers for types to the library's types.
#pragma once

#include "dotbench/core/numbers.hpp"
#include "dotbench/dotbench.h"

namespace dotbench::c {

inline bool is_element(int type) { return type >= DOTBENCH_F16 && type <= DOTBENCH_C128; }
inline bool is_complex(int type) { return type == DOTBENCH_C64 || type == DOTBENCH_C128; }

// Calls `use` with a value of that element type.
template <class Use>
auto with_element(int type, const Use& use) {
  if (type == DOTBENCH_F16) return use(Half{});
  if (type == DOTBENCH_BF16) return use(BFloat16{});
  if (type == DOTBENCH_F32) return use(float{});
  if (type == DOTBENCH_F64) return use(double{});
  if (type == DOTBENCH_C64) return use(Complex<float>{});
  return use(Complex<double>{});
}

// Also the type's alignment.
inline Index size_of(int type) {
  if (!is_element(type)) return type == DOTBENCH_I32 ? 4 : 8;
  return with_element(type, [](auto element) { return Index{sizeof element}; });
}

}  // namespace dotbench::c
