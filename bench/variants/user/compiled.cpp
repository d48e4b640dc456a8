#include "variants/user/compiled.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cfenv>

#include "devices/stream_choice.hpp"
#include "model/names.hpp"

namespace dotbench::bench {
namespace {

using detail::KernelEntry;
using detail::KernelFile;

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

UserKernel kernel_of(const KernelFile& file, const KernelEntry& entry) {
  const auto scratch_bytes = [&entry](Index n, Index rows) {
    if (entry.scratch_bytes_for_rows != nullptr) return entry.scratch_bytes_for_rows(n, rows);
    return entry.scratch_bytes_for != nullptr ? entry.scratch_bytes_for(n) : entry.scratch_bytes;
  };
  const auto bind = [&file, &entry](const KernelArguments& given, const Call&, Device& device) {
    std::vector<detail::KernelParameter> parameters;
    for (const auto& [name, value] : given.parameters) parameters.push_back({name.c_str(), value});
    parameters.push_back({nullptr, 0});
    detail::UntypedCall call = given.call;
    // It gets this stream even once it is known to ignore it, so that work on both still fails.
    if (const auto* streams = dynamic_cast<const StreamChoice*>(&device))
      call.stream = static_cast<CUstream_st*>(streams->given_stream());
    Kernel kernel;
    kernel.model.result = part_scalar(parse_type(entry.result_type));
    kernel.run = [&file, &entry, parameters, call](void* result) mutable {
      call.result = result;
      call.parameters_ = parameters.data();
      entry.call(entry.launch, call);
      const char* error = file.cuda_error != nullptr ? file.cuda_error() : nullptr;
      if (error != nullptr) throw LaunchFailed(error);
    };
    return kernel;
  };
  return {entry, file.cuda_error != nullptr ? DeviceKind::gpu : DeviceKind::cpu, scratch_bytes,
          bind};
}

}  // namespace

LoadedFile load_compiled_file(const UserFile& file) {
  const KernelFile& library = open_library(file);
  LoadedFile loaded;
  for (const KernelEntry* entry = library.first; entry != nullptr; entry = entry->next)
    loaded.kernels.push_back(kernel_of(library, *entry));
  return loaded;
}

}  // namespace dotbench::bench
