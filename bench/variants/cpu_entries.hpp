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

// Their sums over one view.
Kernel cpu_tuned_elements(const Call& call);
Kernel cpu_exact_elements(const Call& call);

// With the processor whose kernels it runs: "OpenBLAS 0.3.26 (Haswell)".
std::string openblas_version();

// A repeatable candidate.
inline Variant cpu_variant(const char* name, const char* summary) {
  Variant variant;
  variant.name = name;
  variant.summary = summary;
  variant.device = DeviceKind::cpu;
  variant.repeatable = true;
  return variant;
}

}  // namespace dotbench::bench
