// Turns what a compiled file declares into entries of the variant table.
#include "variants/user_kernels.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <memory>

#include "cases/names.hpp"
#include "dotbench/kernel.hpp"

namespace dotbench::bench {
namespace {

using detail::KernelEntry;
using detail::KernelFile;

// The launches of one name in one file.
struct UserKernel {
  const KernelFile* file = nullptr;
  const KernelEntry* f32 = nullptr;
  const KernelEntry* f64 = nullptr;
  // Kept from call to call, because allocating on a GPU takes longer than a check does.
  Buffer scratch;
  std::size_t scratch_bytes = 0;

  const KernelEntry* entry(Type type) const {
    return type == Type::f32 ? f32 : type == Type::f64 ? f64 : nullptr;
  }
};

Refusal refuse(const UserKernel& kernel, const Call& call) {
  if (call.op != Op::dot) return "takes dot only";
  const KernelEntry* entry = kernel.entry(call.type);
  if (entry == nullptr) return "has no launch for " + name_of(call.type);
  if (call.x.layout.rank != 1) return "takes vectors only";
  if (!entry->strided && (call.x.layout.strides[0] != 1 || call.y.layout.strides[0] != 1)) {
    return "takes contiguous vectors only";
  }
  const Index n = call.x.layout.size();
  if (n < entry->min_length) return fmt::format("takes lengths from {}", entry->min_length);
  if (n > entry->max_length) return fmt::format("takes lengths up to {}", entry->max_length);
  return std::nullopt;
}

std::size_t scratch_bytes(const UserKernel& kernel, const Call& call) {
  const KernelEntry* entry = kernel.entry(call.type);
  if (entry == nullptr) return 0;
  const auto for_length = entry->scratch_bytes_for;
  return for_length != nullptr ? for_length(call.x.layout.size()) : entry->scratch_bytes;
}

void throw_cuda_error(const KernelFile& file, bool wait) {
  const char* error = file.cuda_error != nullptr ? file.cuda_error(wait) : nullptr;
  if (error == nullptr) return;
  throw std::runtime_error(fmt::format("the {} failed: {}", wait ? "kernel" : "launch", error));
}

template <class T>
Kernel prepare(UserKernel& kernel, void (*launch)(const KernelCall<T>&), const Call& call,
               Device& device) {
  const std::size_t bytes = scratch_bytes(kernel, call);
  if (bytes > kernel.scratch_bytes) {
    kernel.scratch = device.allocate(bytes);
    kernel.scratch_bytes = bytes;
  }
  if (bytes > 0) device.set_bytes(kernel.scratch.get(), 0xff, bytes);

  const auto x = detail::as_vector(call.x.view<T>());
  const auto y = detail::as_vector(call.y.view<T>());
  const KernelCall<T> arguments{x.first,
                                y.first,
                                x.size,
                                x.stride,
                                y.stride,
                                static_cast<T*>(call.result),
                                kernel.scratch.get(),
                                static_cast<CUstream_st*>(device.stream()),
                                call.threads};
  const KernelEntry& entry = *kernel.entry(call.type);
  const KernelFile* file = kernel.file;
  const auto run = [launch, arguments, file, clear = entry.cleared_result, &device,
                    kept = kernel.scratch] {
    if (clear) device.set_bytes(arguments.result, 0, sizeof(T));
    launch(arguments);
    throw_cuda_error(*file, false);
  };
  const auto inspect = [file] {
    throw_cuda_error(*file, true);
    return std::string();
  };

  Promise promise{natural_scalar(call.type), natural_scalar(call.type)};
  if (entry.twice_precision) {
    promise.summation = Summation::twice_precision;
    promise.depth = x.size;
  }
  // It may well use float atomics.
  promise.flushes_subnormals = device.kind() == DeviceKind::gpu && call.type == Type::f32;
  return {run, promise, inspect};
}

Variant make_variant(const std::string& name, const std::string& path, const UserKernel& found) {
  const auto kernel = std::make_shared<UserKernel>(found);
  Variant variant;
  variant.name = name;
  variant.summary = "from " + std::filesystem::path(path).filename().string();
  variant.device = found.file->cuda_error != nullptr ? DeviceKind::gpu : DeviceKind::cpu;
  variant.file = path;
  variant.featured = true;
  variant.repeatable = (found.f32 == nullptr || found.f32->repeatable) &&
                       (found.f64 == nullptr || found.f64->repeatable);
  variant.refuse = [kernel](const Call& call) { return refuse(*kernel, call); };
  variant.scratch_bytes = [kernel](const Call& call) { return scratch_bytes(*kernel, call); };
  variant.prepare = [kernel](const Call& call, Device& device) {
    return call.type == Type::f32 ? prepare(*kernel, kernel->f32->launch_f32, call, device)
                                  : prepare(*kernel, kernel->f64->launch_f64, call, device);
  };
  return variant;
}

// It has to fit in a list of flags' values, in a row's name and in a filter.
bool is_plain_name(const std::string& name) {
  return !name.empty() && name[0] != '-' &&
         std::all_of(name.begin(), name.end(), [](unsigned char c) {
           return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
         });
}

// The library stays loaded for good.
const KernelFile& open_library(const std::string& path, const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    throw UsageError(fmt::format(
        "--kernel {} cannot be loaded: {}. Name any library that it needs in DOTBENCH_NVCC_FLAGS "
        "or DOTBENCH_CXX_FLAGS.",
        path, dlerror()));
  }
  const auto describe = reinterpret_cast<void* (*)()>(dlsym(handle, "dotbench_kernel_file"));
  const auto* file = describe != nullptr ? static_cast<const KernelFile*>(describe()) : nullptr;
  if (file == nullptr || file->first == nullptr) {
    throw UsageError("--kernel " + path +
                     " declares no kernel. Include <dotbench/kernel.hpp> and "
                     "add DOTBENCH_KERNEL(\"name\", launch);");
  }
  return *file;
}

void add_variants(const std::string& path, const KernelFile& file, std::vector<Variant>& variants) {
  std::vector<std::pair<std::string, UserKernel>> kernels;
  for (const KernelEntry* entry = file.first; entry != nullptr; entry = entry->next) {
    const std::string name = entry->name != nullptr ? entry->name : "";
    if (!is_plain_name(name)) {
      throw UsageError(fmt::format(
          "--kernel {} names a kernel '{}'. Use letters, digits, '_', '-' and '.'.", path, name));
    }
    auto known = std::find_if(kernels.begin(), kernels.end(),
                              [&](const auto& kernel) { return kernel.first == name; });
    if (known == kernels.end()) known = kernels.insert(known, {name, {}});
    UserKernel& kernel = known->second;
    const KernelEntry*& slot = entry->launch_f32 != nullptr ? kernel.f32 : kernel.f64;
    if (slot != nullptr) {
      throw UsageError(fmt::format("--kernel {} declares {} twice for one type.", path, name));
    }
    slot = entry;
    kernel.file = &file;
  }
  for (const auto& [name, kernel] : kernels) variants.push_back(make_variant(name, path, kernel));
}

}  // namespace

std::vector<Variant> load_user_kernels(const std::vector<std::string>& files) {
  const std::vector<std::string> libraries = compile_user_kernels(files);
  std::vector<Variant> variants;
  for (std::size_t i = 0; i < files.size(); ++i) {
    add_variants(files[i], open_library(files[i], libraries[i]), variants);
  }
  return variants;
}

}  // namespace dotbench::bench
