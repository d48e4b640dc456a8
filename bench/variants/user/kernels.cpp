#include "variants/user/kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "judge/bound.hpp"
#include "model/names.hpp"

namespace dotbench::bench {
namespace {

using detail::KernelEntry;

constexpr std::uint8_t kNanBytes = 0xff;
constexpr std::size_t kMostCombinations = 256;

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

// A kernel with one value of each parameter.
struct Candidate {
  UserKernel kernel;
  KernelDeclaration declared;

  std::size_t scratch_bytes(const Call& call) const {
    const RowLayout at = row_layout(call);
    return kernel.scratch_bytes(at.n, at.rows) +
           kernel.options.scratch_bytes_per_result * result_count(call);
  }
};

std::optional<LowerPrecision> lower_precision(const KernelEntry& entry, Type type) {
  const int whole_input = format_of(type).precision;
  const int whole_sum = format_of(natural_scalar(type)).precision;
  const int accumulator = std::min(entry.accumulator_bits, whole_sum);
  const int inputs = std::min({entry.input_bits, accumulator, whole_input});
  if (inputs == whole_input && accumulator == whole_sum) return std::nullopt;
  return LowerPrecision{inputs, accumulator};
}

std::vector<KernelParameters> combinations(const UserFile& file, const KernelEntry& entry) {
  std::vector<KernelParameters> all = {{}};
  for (const KernelEntry::Choice* choice = entry.choices; choice != nullptr;) {
    const std::string name = text_of(choice->parameter.name);
    std::vector<Index> values;
    for (; choice != nullptr && text_of(choice->parameter.name) == name; choice = choice->next) {
      values.push_back(choice->parameter.value);
    }
    if (all.size() * values.size() > kMostCombinations) {
      throw UsageError(fmt::format("--kernel {} sweeps {} over more than {} combinations.",
                                   file.source, text_of(entry.name), kMostCombinations));
    }
    for (const KernelParameters& earlier : std::exchange(all, {})) {
      for (const Index value : values) all.emplace_back(earlier).emplace_back(name, value);
    }
  }
  return all;
}

Op op_of(const UserFile& file, const KernelEntry& entry) {
  for (const Op op : declarable_ops()) {
    if (name_of(op) != text_of(entry.op)) continue;
    if (!entry.with_y || operation(op).reads_y) return op;
    if (operation(op).with_y) return *operation(op).with_y;
    throw UsageError(fmt::format("--kernel {} gives {} a y, but {} has none.", file.source,
                                 text_of(entry.name), name_of(op)));
  }
  throw UsageError(
      fmt::format("--kernel {} gives {} the operation '{}'. Choose from {}; a "
                  "batched dot is row_wise().",
                  file.source, text_of(entry.name), text_of(entry.op), listed(declarable_ops())));
}

std::vector<Candidate> candidates_in(const UserFile& file, const LoadedFile& loaded) {
  std::vector<Candidate> candidates;
  for (const UserKernel& kernel : loaded.kernels) {
    const KernelEntry& entry = kernel.options;
    const Type type = parse_type(entry.type);
    const Operation& op = operation(op_of(file, entry));
    for (KernelParameters& parameters : combinations(file, entry)) {
      candidates.push_back(
          {kernel,
           {text_of(entry.name), std::move(parameters), op_of(file, entry), type, kernel.device,
            entry.min_length, entry.max_length, entry.length_multiple, entry.alignment,
            entry.strided, entry.row_wise || op.gives_rows, entry.shared_y || op.y_is_weights,
            entry.repeatable, entry.batch_invariant, lower_precision(entry, type), "",
            entry.any_base, entry.wide_indices, kernel.is_peer}});
    }
  }
  return candidates;
}

ErrorModel model_of(const Candidate& candidate, const Call& call, Scalar result) {
  const KernelEntry& entry = candidate.kernel.options;
  ErrorModel model{natural_scalar(call.type), result};
  if (entry.twice_precision) {
    model.summation = Summation::twice_precision;
    model.depth = operation(call.op).is_ragged ? call.x.layout.shape[0] : row_layout(call).n;
  }
  const bool may_use_float_atomics =
      candidate.declared.device == DeviceKind::gpu && model.accumulator == Scalar::f32;
  model.flushes_subnormals = may_use_float_atomics || candidate.kernel.flushes_subnormals;
  model.lower = candidate.declared.lower;
  if (model.lower) {
    const FloatFormat range = input_format(model, call.type);
    model.least_magnitude = std::ldexp(1.0, range.least_exponent);
    model.greatest_magnitude = std::ldexp(1.0, range.greatest_exponent);
  }
  if (entry.unscaled && call.op == Op::nrm2) {
    const FloatFormat range = format_of(model.accumulator);
    model.least_magnitude =
        std::max(model.least_magnitude, std::ldexp(1.0, range.least_exponent + range.precision));
    model.greatest_magnitude =
        std::min(model.greatest_magnitude, std::ldexp(1.0, range.greatest_exponent));
    model.least_among_zeros = std::sqrt(model.least_magnitude);
  }
  return model;
}

Kernel prepare(const Candidate& candidate, const Call& call, Device& device) {
  const KernelEntry& entry = candidate.kernel.options;
  const std::size_t bytes = candidate.scratch_bytes(call);
  const std::size_t guard = call.guard_bytes;
  if (bytes > SIZE_MAX / 2) throw OutOfMemory("it asks for " + format_bytes(bytes) + " of scratch");
  Buffer buffer;
  char* scratch = nullptr;
  if (bytes > 0) {
    buffer = guard > 0 ? device.allocate_reused(bytes + 2 * guard) : device.allocate(bytes);
    scratch = static_cast<char*>(buffer.get()) + guard;
    device.set_bytes(buffer.get(), kNanBytes, bytes + 2 * guard);
    if (entry.zeroed_scratch) device.set_bytes(scratch, 0, bytes);
  }
  const RowLayout at = row_layout(call);
  detail::UntypedCall given{
      call.x.data,  call.y.data, at.n,    at.incx,
      at.incy,      nullptr,     scratch, static_cast<CUstream_st*>(device.stream()),
      call.threads, at.rows,     at.ldx,  at.ldy};
  given.index = static_cast<const std::int32_t*>(call.index.data);
  given.starts = static_cast<const std::int32_t*>(call.index.starts);
  given.outputs = call.index.outputs;
  given.columns = operation(call.op).takes_sparse_matrix ? call.y.layout.size() : 0;
  given.ddof = call.ddof;
  given.base = call.index.base;
  given.eps = call.eps;
  Kernel kernel =
      candidate.kernel.bind({given, bytes, candidate.declared.parameters}, call, device);
  kernel.model = model_of(candidate, call, kernel.model.result);
  const std::size_t cleared =
      entry.cleared_result ? result_count(call) * size_of(kernel.model.result) : 0;
  kernel.run = [&device, cleared, launch = std::move(kernel.run), kept = buffer](void* result) {
    if (cleared > 0) device.set_bytes(result, 0, cleared);
    launch(result);
  };
  kernel.overran_scratch = [=, &device] {
    if (bytes == 0 || guard == 0) return false;
    std::vector<std::uint8_t> guards(2 * guard);
    device.copy(guards.data(), scratch - guard, guard);
    device.copy(guards.data() + guard, scratch + bytes, guard);
    return guards != std::vector<std::uint8_t>(2 * guard, kNanBytes);
  };
  return kernel;
}

}  // namespace

std::vector<KernelDeclaration> declarations_of(const UserFile& file, const LoadedFile& loaded) {
  std::vector<KernelDeclaration> declarations;
  for (auto& [kernel, declared] : candidates_in(file, loaded)) {
    if (kernel.framework) declared.framework = kernel.framework();
    declarations.push_back(std::move(declared));
  }
  return declarations;
}

std::vector<Variant> variants_of(const UserFile& file, const LoadedFile& loaded) {
  // The variants keep these alive, and with them the parameters.
  const auto all = std::make_shared<const std::vector<Candidate>>(candidates_in(file, loaded));
  std::vector<KernelDeclaration> declarations;
  for (const Candidate& candidate : *all) declarations.push_back(candidate.declared);
  std::vector<Variant> variants = declared_variants(file, declarations);
  for (Variant& variant : variants) {
    const auto candidate_for = [all, name = variant.name](const Call& call) -> const Candidate& {
      return *std::find_if(all->begin(), all->end(), [&](const Candidate& candidate) {
        return candidate.declared.is_for(call) && candidate.declared.variant_name() == name;
      });
    };
    variant.scratch_bytes = [candidate_for](const Call& call) {
      return candidate_for(call).scratch_bytes(call);
    };
    variant.prepare = [candidate_for](const Call& call, Device& device) {
      return prepare(candidate_for(call), call, device);
    };
  }
  return variants;
}

}  // namespace dotbench::bench
