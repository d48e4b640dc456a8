// What users' kernels say that they take, and the variants that follow from it. It loads nothing.
#pragma once

#include <string>
#include <vector>

#include "variants/variant.hpp"

namespace dotbench::bench {

// What one DOTBENCH_KERNEL says, for one value of each parameter. See dotbench/kernel.hpp.
struct KernelDeclaration {
  std::string name;
  KernelParameters parameters;
  Op op = kDefaultOp;
  Type type = Type::f32;
  DeviceKind device = DeviceKind::cpu;
  Index min_length = 0;
  Index max_length = 0;
  Index length_multiple = 1;
  Index alignment = 1;
  bool strided = false;
  bool row_wise = false;
  bool shared_y = false;
  bool repeatable = false;
  bool batch_invariant = false;
  std::optional<LowerPrecision> lower = std::nullopt;
  std::string framework = {};
  bool any_base = false;
  bool wide_indices = false;
  bool is_peer = false;

  std::string variant_name() const;  // my_dot.block=256.items=4
  // Whether it is for such an operation and type. It may still refuse the layout.
  bool is_for(const Call& call) const;
};

// A call's operands as rows, of which a vector has one.
struct RowLayout {
  Index rows = 1;
  Index n = 0;
  Index incx = 1;
  Index incy = 1;
  Index ldx = 0;
  Index ldy = 0;
};
RowLayout row_layout(const Call& call);

// The numbers that a kernel writes.
Index result_count(const Call& call);

// What a kernel may declare. A batched dot is a dot that is row-wise.
std::vector<Op> declarable_ops();

// Entries of the variant table that know what they take, but cannot be prepared. Throws UsageError.
std::vector<Variant> declared_variants(const UserFile& file,
                                       const std::vector<KernelDeclaration>& kernels);

}  // namespace dotbench::bench
