// The CPU's entries of the variant table, and what their files share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "variants/variant.hpp"

namespace dotbench::bench {

Variant cpu_sequential();
Variant cpu_blocked();
Variant cpu_kahan();
Variant cpu_wide();
Variant cpu_tuned();
Variant cpu_exact();
Variant openblas();
Variant cpu_read();

// With the processor whose kernels it runs: "OpenBLAS 0.3.26 (Haswell)".
std::string openblas_version();

// A repeatable candidate that takes every call.
inline Variant cpu_variant(const char* name, const char* summary) {
  Variant variant;
  variant.name = name;
  variant.summary = summary;
  variant.device = DeviceKind::cpu;
  variant.repeatable = true;
  variant.refuse = [](const Call&) { return Refusal(); };
  return variant;
}

inline bool finds_a_position(Op op) { return op == Op::iamax || op == Op::iamin; }

// Calls `visit` with a View of a gather's indices.
template <class Visitor>
auto with_indices(const Call& call, const Visitor& visit) {
  const Index size = call.x.layout.size();
  if (call.index.bits == 32) {
    return visit(View<std::int32_t>(static_cast<const std::int32_t*>(call.index.data), size));
  }
  return visit(View<std::int64_t>(static_cast<const std::int64_t*>(call.index.data), size));
}

}  // namespace dotbench::bench
