// Makes variants of a user's kernels, whatever language they are written in.
#pragma once

#include <vector>

#include "dotbench/kernel.hpp"
#include "variants/user/declarations.hpp"

namespace dotbench::bench {

// Python code has raised an exception. The message is its traceback.
struct KernelRaised : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What a kernel is given, all but the result.
struct KernelArguments {
  detail::UntypedCall call;
  std::size_t scratch_bytes = 0;
  const KernelParameters& parameters;  // They outlive the kernel.
};

struct UserKernel {
  detail::KernelEntry options;
  DeviceKind device = DeviceKind::cpu;
  std::function<std::size_t(Index n, Index rows)> scratch_bytes;
  // Of the model, it sets only the result's format.
  std::function<Kernel(const KernelArguments&, const Call&, Device&)> bind;
  std::function<std::string()> framework = nullptr;  // Optional, and slow.
  bool flushes_subnormals = false;                   // Its framework does, in every type.
  bool is_peer = false;                              // It is its framework's own function.
};

struct LoadedFile {
  std::vector<UserKernel> kernels;
  std::vector<std::string> imports = {};  // The user's other files that it has read.
};

// Both throw UsageError.
std::vector<KernelDeclaration> declarations_of(const UserFile& file, const LoadedFile& loaded);
std::vector<Variant> variants_of(const UserFile& file, const LoadedFile& loaded);

}  // namespace dotbench::bench
