#include "variants/user/kernels.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cfenv>
#include <cmath>
#include <map>

#include "dotbench/kernel.hpp"
#include "judge/bound.hpp"
#include "model/names.hpp"

namespace dotbench::bench {
namespace {

using detail::KernelEntry;
using detail::KernelFile;

constexpr int kFewestBits = 4;  // The small integers of the structure test need these.
constexpr std::uint8_t kNanBytes = 0xff;

Refusal refuse(const std::map<Type, KernelDeclaration>& launches, const Call& call) {
  if (call.op != Op::dot) return "takes dot only";
  if (launches.count(call.type) == 0) return "has no launch for " + name_of(call.type);
  const KernelDeclaration& kernel = launches.at(call.type);
  if (call.x.layout.rank != 1) return "takes vectors only";
  if (!kernel.strided && (call.x.layout.strides[0] != 1 || call.y.layout.strides[0] != 1)) {
    return "takes contiguous vectors only";
  }
  const Index n = call.x.layout.size();
  if (n < kernel.min_length) return fmt::format("takes lengths from {}", kernel.min_length);
  if (n > kernel.max_length) return fmt::format("takes lengths up to {}", kernel.max_length);
  return std::nullopt;
}

// It has to fit in a list of flags' values, in a row's name and in a filter.
bool is_plain_name(const std::string& name) {
  return !name.empty() && name[0] != '-' &&
         std::all_of(name.begin(), name.end(), [](unsigned char c) {
           return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
         });
}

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

Type type_of(const KernelEntry& entry) {
  return entry.launch_f32 != nullptr ? Type::f32 : Type::f64;
}

std::size_t scratch_bytes(const KernelEntry& entry, const Call& call) {
  const auto for_length = entry.scratch_bytes_for;
  return for_length != nullptr ? for_length(call.x.layout.size()) : entry.scratch_bytes;
}

std::optional<LowerPrecision> lower_precision(const KernelEntry& entry) {
  const int whole = format_of(type_of(entry)).precision;
  const int accumulator = std::min(entry.accumulator_bits, whole);
  const int inputs = std::min(entry.input_bits, accumulator);
  return inputs < whole ? std::optional<LowerPrecision>({inputs, accumulator}) : std::nullopt;
}

ErrorModel model_of(const KernelEntry& entry, const Call& call, DeviceKind device) {
  ErrorModel model{natural_scalar(call.type), natural_scalar(call.type)};
  if (entry.twice_precision) {
    model.summation = Summation::twice_precision;
    model.depth = call.x.layout.size();
  }
  // It may well use float atomics.
  model.flushes_subnormals = device == DeviceKind::gpu && call.type == Type::f32;
  model.lower = lower_precision(entry);
  if (model.lower) {
    const FloatFormat range = input_format(model, call.type);
    model.least_magnitude = std::ldexp(1.0, range.least_exponent);
    model.greatest_magnitude = std::ldexp(1.0, range.greatest_exponent);
  }
  return model;
}

template <class T>
Kernel prepare(const KernelFile& file, const KernelEntry& entry,
               void (*launch)(const KernelCall<T>&), const Call& call, Device& device) {
  const std::size_t bytes = scratch_bytes(entry, call);
  const std::size_t guard = call.guard_bytes;
  if (bytes > SIZE_MAX / 2) throw OutOfMemory("it asks for " + format_bytes(bytes) + " of scratch");
  Buffer buffer;
  if (bytes > 0) {
    buffer = guard > 0 ? device.allocate_reused(bytes + 2 * guard) : device.allocate(bytes);
    device.set_bytes(buffer.get(), kNanBytes, bytes + 2 * guard);
  }
  char* const scratch = bytes > 0 ? static_cast<char*>(buffer.get()) + guard : nullptr;
  const auto x = detail::as_vector(call.x.view<T>());
  const auto y = detail::as_vector(call.y.view<T>());
  const KernelCall<T> arguments{
      x.first,     y.first, x.size,  x.stride,
      y.stride,    nullptr, scratch, static_cast<CUstream_st*>(device.stream()),
      call.threads};
  const auto run = [launch, shared = arguments, buffer, &file, &entry, &device](void* result) {
    KernelCall<T> own = shared;
    own.result = static_cast<T*>(result);
    if (entry.cleared_result) device.set_bytes(result, 0, sizeof(T));
    launch(own);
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
  return {run, model_of(entry, call, device.kind()), nullptr, overran_scratch};
}

}  // namespace

std::vector<Variant> declared_variants(const UserFile& file,
                                       const std::vector<KernelDeclaration>& kernels) {
  std::vector<Variant> variants;
  std::map<std::string, std::map<Type, KernelDeclaration>> launches;
  for (const KernelDeclaration& kernel : kernels) {
    if (!is_plain_name(kernel.name)) {
      throw UsageError(
          fmt::format("--kernel {} names a kernel '{}'. Use letters, digits, '_', '-' and '.'.",
                      file.source, kernel.name));
    }
    if (kernel.lower && kernel.lower->input_bits < kFewestBits) {
      throw UsageError(fmt::format("--kernel {} says that {} keeps {} bits. The least is {}.",
                                   file.source, kernel.name, kernel.lower->input_bits,
                                   kFewestBits));
    }
    if (launches.count(kernel.name) == 0) variants.emplace_back().name = kernel.name;
    if (!launches[kernel.name].emplace(kernel.type, kernel).second) {
      throw UsageError(
          fmt::format("--kernel {} declares {} twice for one type.", file.source, kernel.name));
    }
  }
  for (Variant& variant : variants) {
    variant.file = file;
    variant.featured = variant.repeatable = true;
    for (const auto& [type, kernel] : launches[variant.name]) {
      variant.device = kernel.device;
      variant.repeatable &= kernel.repeatable;
      if (kernel.lower) variant.lower_precision[type] = *kernel.lower;
    }
    variant.refuse = [own = launches[variant.name]](const Call& call) { return refuse(own, call); };
  }
  return variants;
}

std::vector<KernelDeclaration> read_declarations(const UserFile& file) {
  const KernelFile& loaded = open_library(file);
  std::vector<KernelDeclaration> kernels;
  for (const KernelEntry* entry = loaded.first; entry != nullptr; entry = entry->next) {
    kernels.push_back({entry->name != nullptr ? entry->name : "", type_of(*entry),
                       loaded.cuda_error != nullptr ? DeviceKind::gpu : DeviceKind::cpu,
                       entry->min_length, entry->max_length, entry->strided, entry->repeatable,
                       lower_precision(*entry)});
  }
  return kernels;
}

std::vector<Variant> load_variants(const UserFile& file) {
  const KernelFile& loaded = open_library(file);
  std::vector<Variant> variants = declared_variants(file, read_declarations(file));
  for (Variant& variant : variants) {
    std::map<Type, const KernelEntry*> entries;
    for (const KernelEntry* entry = loaded.first; entry != nullptr; entry = entry->next) {
      if (entry->name == variant.name) entries[type_of(*entry)] = entry;
    }
    variant.scratch_bytes = [entries](const Call& call) {
      return scratch_bytes(*entries.at(call.type), call);
    };
    variant.prepare = [entries, &loaded](const Call& call, Device& device) {
      const KernelEntry& entry = *entries.at(call.type);
      return call.type == Type::f32 ? prepare(loaded, entry, entry.launch_f32, call, device)
                                    : prepare(loaded, entry, entry.launch_f64, call, device);
    };
  }
  return variants;
}

}  // namespace dotbench::bench
