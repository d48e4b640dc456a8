#include "variants/user/kernels.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <utility>

#include "dotbench/kernel.hpp"
#include "judge/bound.hpp"
#include "model/names.hpp"

namespace dotbench::bench {
namespace {

using detail::KernelEntry;
using detail::KernelFile;

constexpr std::uint8_t kNanBytes = 0xff;
constexpr std::size_t kMostCombinations = 256;

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

// The library stays loaded for good.
const KernelFile& open_library(const UserFile& file) {
  void* handle = dlopen(file.library.c_str(), RTLD_NOW | RTLD_LOCAL);
  std::fesetenv(FE_DFL_ENV);  // Loading code built with -ffast-math turns subnormals off.
  if (handle == nullptr) {
    throw UsageError(fmt::format(
        "--kernel {} cannot be loaded: {}. Name any library that it needs in DOTBENCH_NVCC_FLAGS "
        "or DOTBENCH_CXX_FLAGS.",
        file.source, dlerror()));
  }
  const auto describe = reinterpret_cast<void* (*)()>(dlsym(handle, "dotbench_kernel_file"));
  const auto* loaded = describe != nullptr ? static_cast<const KernelFile*>(describe()) : nullptr;
  if (loaded == nullptr || loaded->first == nullptr) {
    throw UsageError("--kernel " + file.source +
                     " declares no kernel. Include <dotbench/kernel.hpp> and "
                     "add DOTBENCH_KERNEL(\"name\", launch);");
  }
  return *loaded;
}

// One DOTBENCH_KERNEL, with one value of each parameter.
struct LoadedKernel {
  const KernelEntry* entry;
  KernelDeclaration declared;
};

std::size_t scratch_bytes(const KernelEntry& entry, const Call& call) {
  const RowLayout at = row_layout(call);
  if (entry.scratch_bytes_for_rows != nullptr) return entry.scratch_bytes_for_rows(at.n, at.rows);
  return entry.scratch_bytes_for != nullptr ? entry.scratch_bytes_for(at.n) : entry.scratch_bytes;
}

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
  for (const Op op : {Op::dot, Op::sum, Op::asum, Op::nrm2}) {
    if (name_of(op) == text_of(entry.op)) return op;
  }
  throw UsageError(
      fmt::format("--kernel {} gives {} the operation '{}'. Choose from dot, sum, asum and nrm2; a "
                  "batched dot is row_wise().",
                  file.source, text_of(entry.name), text_of(entry.op)));
}

std::vector<LoadedKernel> load_kernels(const UserFile& file, const KernelFile& loaded) {
  std::vector<LoadedKernel> kernels;
  for (const KernelEntry* entry = loaded.first; entry != nullptr; entry = entry->next) {
    const Type type = parse_type(entry->type);
    for (KernelParameters& parameters : combinations(file, *entry)) {
      kernels.push_back(
          {entry,
           {text_of(entry->name), std::move(parameters), op_of(file, *entry), type,
            loaded.cuda_error != nullptr ? DeviceKind::gpu : DeviceKind::cpu, entry->min_length,
            entry->max_length, entry->length_multiple, entry->alignment, entry->strided,
            entry->row_wise, entry->shared_y, entry->repeatable, entry->batch_invariant,
            lower_precision(*entry, type)}});
    }
  }
  return kernels;
}

ErrorModel model_of(const LoadedKernel& kernel, const Call& call) {
  const KernelEntry& entry = *kernel.entry;
  ErrorModel model{natural_scalar(call.type), part_scalar(parse_type(entry.result_type))};
  if (entry.twice_precision) {
    model.summation = Summation::twice_precision;
    model.depth = row_layout(call).n;
  }
  // It may well use float atomics.
  model.flushes_subnormals =
      kernel.declared.device == DeviceKind::gpu && model.accumulator == Scalar::f32;
  model.lower = kernel.declared.lower;
  if (model.lower) {
    const FloatFormat range = input_format(model, call.type);
    model.least_magnitude = std::ldexp(1.0, range.least_exponent);
    model.greatest_magnitude = std::ldexp(1.0, range.greatest_exponent);
  }
  if (entry.unscaled && operation(call.op).takes_root()) {
    const FloatFormat range = format_of(model.accumulator);
    model.least_magnitude =
        std::max(model.least_magnitude, std::ldexp(1.0, range.least_exponent + range.precision));
    model.greatest_magnitude =
        std::min(model.greatest_magnitude, std::ldexp(1.0, range.greatest_exponent));
    model.least_among_zeros = std::sqrt(model.least_magnitude);
  }
  return model;
}

Kernel prepare(const KernelFile& file, const LoadedKernel& kernel, const Call& call,
               Device& device) {
  const KernelEntry& entry = *kernel.entry;
  const std::size_t bytes = scratch_bytes(entry, call);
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
  std::vector<detail::KernelParameter> parameters;
  for (const auto& [name, value] : kernel.declared.parameters)
    parameters.push_back({name.c_str(), value});
  parameters.push_back({nullptr, 0});
  const ErrorModel model = model_of(kernel, call);
  const RowLayout at = row_layout(call);
  const auto run = [=, &file, &entry, &device, kept = buffer,
                    stream = static_cast<CUstream_st*>(device.stream())](void* result) {
    if (entry.cleared_result) device.set_bytes(result, 0, at.rows * size_of(model.result));
    entry.call(entry.launch, {call.x.data, call.y.data, at.n, at.incx, at.incy, result, scratch,
                              stream, call.threads, at.rows, at.ldx, at.ldy, parameters.data()});
    const char* error = file.cuda_error != nullptr ? file.cuda_error() : nullptr;
    if (error != nullptr) throw LaunchFailed(error);
  };
  const auto overran_scratch = [=, &device] {
    if (bytes == 0 || guard == 0) return false;
    std::vector<std::uint8_t> guards(2 * guard);
    device.copy(guards.data(), scratch - guard, guard);
    device.copy(guards.data() + guard, scratch + bytes, guard);
    return guards != std::vector<std::uint8_t>(2 * guard, kNanBytes);
  };
  return {run, model, nullptr, overran_scratch};
}

}  // namespace

std::vector<KernelDeclaration> read_declarations(const UserFile& file) {
  std::vector<KernelDeclaration> declarations;
  for (LoadedKernel& kernel : load_kernels(file, open_library(file)))
    declarations.push_back(std::move(kernel.declared));
  return declarations;
}

std::vector<Variant> load_variants(const UserFile& file) {
  const KernelFile& loaded = open_library(file);
  // The variants keep these alive, and with them the names of the parameters.
  const auto kernels =
      std::make_shared<const std::vector<LoadedKernel>>(load_kernels(file, loaded));
  std::vector<Variant> variants = declared_variants(file, read_declarations(file));
  for (Variant& variant : variants) {
    const auto kernel_for = [kernels,
                             name = variant.name](const Call& call) -> const LoadedKernel& {
      return *std::find_if(kernels->begin(), kernels->end(), [&](const LoadedKernel& kernel) {
        return kernel.declared.is_for(call) && kernel.declared.variant_name() == name;
      });
    };
    variant.scratch_bytes = [kernel_for](const Call& call) {
      return scratch_bytes(*kernel_for(call).entry, call);
    };
    variant.prepare = [kernel_for, &loaded](const Call& call, Device& device) {
      return prepare(loaded, kernel_for(call), call, device);
    };
  }
  return variants;
}

}  // namespace dotbench::bench
