// The kernels in a user's files, which are written against dotbench/kernel.hpp.
#pragma once

#include <string>
#include <vector>

#include "variants/variant.hpp"

namespace dotbench::bench {

// What one DOTBENCH_KERNEL says, as plain data.
struct KernelDeclaration {
  std::string name;
  Type type = Type::f32;
  DeviceKind device = DeviceKind::cpu;
  Index min_length = 0;
  Index max_length = 0;
  bool strided = false;
  bool repeatable = false;
  std::optional<LowerPrecision> lower = std::nullopt;
};

// Entries of the variant table that know what they take, but cannot be prepared. It loads nothing.
// Throws UsageError.
std::vector<Variant> declared_variants(const UserFile& file,
                                       const std::vector<KernelDeclaration>& kernels);

// These load the file, which runs the user's code, so they are only for workers.
std::vector<KernelDeclaration> read_declarations(const UserFile& file);
std::vector<Variant> load_variants(const UserFile& file);

}  // namespace dotbench::bench
