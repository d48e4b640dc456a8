#include "variants/user/declarations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "model/array.hpp"
#include "model/names.hpp"

namespace dotbench::bench {
namespace {

using Declarations = std::vector<KernelDeclaration>;

constexpr int kFewestBits = 4;  // The small integers of the structure test need these.
constexpr Index kBufferAlignment = 256;
constexpr Index kLargestMultiple = Index{1} << 24;

bool has_rows(const Call& call) {
  return operation(call.op).takes_batch ||
         ((call.axis || operation(call.op).is_ragged) && call.x.layout.rank > 1);
}

std::string operation_of(const KernelDeclaration& kernel) {
  if (kernel.op == Op::dot && kernel.row_wise) return name_of(Op::batched);
  if (const Operation& op = operation(kernel.op); op.is_ragged)
    return name_of(kernel.op) + (kernel.row_wise ? " of rows" : "") +
           (op.without_y ? " with a y" : "");
  return name_of(kernel.op) +
         (kernel.row_wise && operation(kernel.op).takes_axis ? " along an axis" : "");
}

bool has_operation_of(const KernelDeclaration& kernel, const Call& call) {
  return kernel.op == (call.op == Op::batched ? Op::dot : call.op) &&
         kernel.row_wise == has_rows(call);
}

const KernelDeclaration* find_for(const Declarations& kernels, const Call& call) {
  const auto found = std::find_if(kernels.begin(), kernels.end(),
                                  [&](const auto& kernel) { return kernel.is_for(call); });
  return found != kernels.end() ? &*found : nullptr;
}

Refusal refuse_layout(const KernelDeclaration& kernel, const Call& call) {
  if (call.x.layout.rank != (kernel.row_wise ? 2 : 1)) {
    return kernel.row_wise ? "takes matrices only" : "takes vectors only";
  }
  const RowLayout at = row_layout(call);
  const bool with_y = operation(call.op).reads_y;
  if (operation(call.op).is_ragged) {
    if (call.index.base != 0 && !kernel.any_base) return "takes only indices that count from 0";
    if (call.index.bits != 32 && !kernel.wide_indices) return "takes only 32-bit indices";
  }
  if (kernel.shared_y && at.ldy != 0) return "takes one y for all rows";
  if (!kernel.strided) {
    if (!kernel.row_wise && (at.incx != 1 || at.incy != 1)) return "takes contiguous vectors only";
    const bool dense = at.incx == 1 && at.incy == 1 && at.ldx == at.n &&
                       (!with_y || kernel.shared_y || at.ldy == at.n);
    if (kernel.row_wise && !dense) return "takes dense rows only";
  }
  if (at.n < kernel.min_length) return fmt::format("takes lengths from {}", kernel.min_length);
  if (at.n > kernel.max_length) return fmt::format("takes lengths up to {}", kernel.max_length);
  if (at.n % kernel.length_multiple != 0) {
    return fmt::format("takes lengths that are multiples of {}", kernel.length_multiple);
  }
  if (at.rows == 0) return "takes at least one row";
  for (const Index step : {call.x.offset, call.y.offset, at.ldx, at.ldy}) {
    if (step * static_cast<Index>(size_of(call.type)) % kernel.alignment == 0) continue;
    return fmt::format("takes inputs that are aligned to {} bytes", kernel.alignment);
  }
  return std::nullopt;
}

Refusal refuse(const Declarations& kernels, const Call& call) {
  if (const KernelDeclaration* kernel = find_for(kernels, call))
    return refuse_layout(*kernel, call);
  std::set<std::string> operations;
  for (const KernelDeclaration& kernel : kernels) {
    if (has_operation_of(kernel, call)) return "has no launch for " + name_of(call.type);
    operations.insert(operation_of(kernel));
  }
  return fmt::format("takes {} only", fmt::join(operations, " and "));
}

Index nearest_length(const KernelDeclaration& kernel, const Call& call) {
  // Dense rows are aligned only if their length is.
  const Index per_row =
      std::max<Index>(kernel.alignment / static_cast<Index>(size_of(call.type)), 1);
  const Index multiple = std::lcm(kernel.length_multiple, kernel.row_wise ? per_row : 1);
  const Index wanted = std::min(std::max(row_layout(call).n, kernel.min_length), kMostElements);
  return std::min(detail::divide_up(wanted, multiple), kernel.max_length / multiple) * multiple;
}

// It has to fit in a list of flags' values, in a row's name and in a filter.
bool is_plain_name(const std::string& name) {
  return !name.empty() && name[0] != '-' &&
         std::all_of(name.begin(), name.end(), [](unsigned char c) {
           return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
         });
}

// What is wrong with it, as the rest of a sentence about its file.
std::optional<std::string> fault_in(const KernelDeclaration& kernel) {
  const auto badly_named = [](const char* what, const std::string& name) {
    return fmt::format("names a {} '{}'. Use letters, digits, '_', '-' and '.'.", what, name);
  };
  if (!is_plain_name(kernel.name)) return badly_named("kernel", kernel.name);
  for (const auto& [name, value] : kernel.parameters) {
    if (!is_plain_name(name)) return badly_named("parameter", name);
  }
  if (kernel.lower && kernel.lower->input_bits < kFewestBits) {
    return fmt::format("says that {} keeps {} bits. The least is {}.", kernel.name,
                       kernel.lower->input_bits, kFewestBits);
  }
  if (kernel.alignment < 1 || kBufferAlignment % kernel.alignment != 0) {
    return fmt::format("aligns {} to {} bytes. Use a power of two up to {}.", kernel.name,
                       kernel.alignment, kBufferAlignment);
  }
  if (kernel.length_multiple < 1 || kernel.length_multiple > kLargestMultiple) {
    return fmt::format("gives {} lengths that are multiples of {}. Use 1 to 2^24.", kernel.name,
                       kernel.length_multiple);
  }
  const Operation& op = operation(kernel.op);
  if (kernel.any_base && !op.is_ragged)
    return fmt::format("gives {} any base, but {} has no indices.", kernel.name, op.name);
  if (kernel.row_wise && op.takes_sparse_matrix)
    return fmt::format("makes {} row-wise, but the x of {} is a vector.", kernel.name, op.name);
  if (kernel.shared_y && !(op.reads_y && op.accepts_axis) && !op.y_is_weights) {
    return fmt::format("gives {} a shared y, but {} has no y.", kernel.name, name_of(kernel.op));
  }
  return std::nullopt;
}

Variant variant_of(const UserFile& file, const Declarations& kernels) {
  Variant variant;
  variant.name = kernels[0].variant_name();
  variant.file = file;
  variant.parameters = kernels[0].parameters;
  if (!variant.parameters.empty()) variant.swept_kernel = kernels[0].name;
  variant.device = kernels[0].device;
  variant.framework = kernels[0].framework;
  variant.featured = variant.repeatable = true;
  variant.hides_refusals = kernels[0].is_peer;
  if (kernels[0].is_peer) variant.role = Role::baseline;
  for (const KernelDeclaration& kernel : kernels) {
    variant.repeatable &= kernel.repeatable;
    if (kernel.lower) variant.lower_precision.emplace(kernel.type, *kernel.lower);
  }
  variant.ops = all_ops();  // It refuses those that no kernel declares, in words of its own.
  variant.refuse = [kernels](const Call& call) { return refuse(kernels, call); };
  variant.batch_invariant = [kernels](const Call& call) {
    const KernelDeclaration* kernel = find_for(kernels, call);
    return kernel != nullptr && kernel->batch_invariant;
  };
  variant.nearest_length = [kernels](const Call& call) {
    const KernelDeclaration* kernel = find_for(kernels, call);
    // Its limits must be on the length that a check varies.
    const Operation& op = operation(call.op);
    const bool fits = kernel != nullptr && call.x.layout.rank == (kernel->row_wise ? 2 : 1) &&
                      !op.takes_sparse_matrix && !(op.is_ragged && kernel->row_wise);
    return fits ? std::optional(nearest_length(*kernel, call)) : std::nullopt;
  };
  return variant;
}

}  // namespace

std::string KernelDeclaration::variant_name() const {
  std::string text = name;
  for (const auto& [parameter, value] : parameters) text += fmt::format(".{}={}", parameter, value);
  return text;
}

bool KernelDeclaration::is_for(const Call& call) const {
  return has_operation_of(*this, call) && type == call.type;
}

RowLayout row_layout(const Call& call) {
  const Layout& x = call.x.layout;
  const Layout& y = call.y.layout;
  const bool with_y = operation(call.op).reads_y;
  if (!has_rows(call)) return {1, x.shape[0], x.strides[0], with_y ? y.strides[0] : 1};
  const int along = call.axis.value_or(1);
  return {x.shape[1 - along],   x.shape[along],
          x.strides[along],     with_y ? y.strides[along] : 1,
          x.strides[1 - along], with_y ? y.strides[1 - along] : 0};
}

Index result_count(const Call& call) {
  const RowLayout at = row_layout(call);
  if (operation(call.op).gives_rows) return at.rows * at.n;
  if (!operation(call.op).is_ragged) return at.rows;
  return call.index.outputs * (has_rows(call) ? at.n : 1);
}

std::vector<Op> declarable_ops() {
  std::vector<Op> ops =
      ops_with([](const Operation& op) { return op.takes_axis || op.is_ragged || op.gives_rows; });
  ops.insert(ops.begin(), Op::dot);
  return ops;
}

std::vector<Variant> declared_variants(const UserFile& file, const Declarations& kernels) {
  std::vector<std::string> names;
  std::map<std::string, Declarations> by_name;
  std::set<std::tuple<std::string, std::string, Type>> seen;
  for (const KernelDeclaration& kernel : kernels) {
    if (const auto fault = fault_in(kernel))
      throw UsageError("--kernel " + file.source + " " + *fault);
    const std::string name = kernel.variant_name();
    if (!seen.emplace(name, operation_of(kernel), kernel.type).second) {
      throw UsageError(
          fmt::format("--kernel {} declares {} twice for one type.", file.source, name));
    }
    if (by_name.count(name) == 0) names.push_back(name);
    by_name[name].push_back(kernel);
  }
  std::vector<Variant> variants;
  variants.reserve(names.size());
  for (const std::string& name : names) variants.push_back(variant_of(file, by_name[name]));
  return variants;
}

}  // namespace dotbench::bench
