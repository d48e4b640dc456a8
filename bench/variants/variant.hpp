// An entry of the variant table: a kernel's name, what it takes and what it promises.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "devices/device.hpp"
#include "model/error_model.hpp"

namespace dotbench::bench {

inline constexpr const char* kFastPath = "fast";
inline constexpr const char* kFallbackPath = "fallback";

// A variant bound to one call. Its handles and scratch live as long as it does.
struct Kernel {
  // All that a caller needs for the result, queued on the device's stream. This is what is timed.
  // The result is dense, row by row, in the model's format, and holds garbage before the call.
  using Run = std::function<void(void* result)>;
  Run run;
  ErrorModel model;
  // Optional, and untimed. Waits, throws if the kernel reported an error since the last inspection,
  // and names the path that ran, or nothing if there is only one.
  std::function<std::string()> inspect = nullptr;
  // Optional, and untimed. Whether anything has written just outside its scratch.
  std::function<bool()> overran_scratch = nullptr;
  std::optional<int> granted_threads =
      std::nullopt;  // Of a library that may grant fewer than are asked for.
  // Optional, and untimed, for a kernel that returns its results in place of storing them. Queues
  // their copies to where `run` was asked to put them, and gives their format. Throws BadResult.
  std::function<Scalar()> collect = nullptr;
  bool needs_host_clock = false;  // Its work is not on the device's stream.
};

// Why a variant cannot take a call, or nothing if it can.
using Refusal = std::optional<std::string>;

struct UserFile {
  std::string source;   // As --kernel named it.
  std::string library;  // What a worker loads: the compiled file, or a Python file itself.
  bool is_python = false;
};

// The values of a swept kernel's parameters, in the order of its sweeps.
using KernelParameters = std::vector<std::pair<std::string, Index>>;

struct Variant {
  std::string name;
  std::string summary;
  UserFile file;             // Empty for a built-in variant.
  std::string swept_kernel;  // The name that the variants of one sweep share.
  KernelParameters parameters;
  std::string framework;  // Of a Python kernel, with its version.
  std::vector<Op> ops;    // Those that it knows. It refuses any other.
  DeviceKind device = DeviceKind::gpu;
  Role role = Role::candidate;
  std::optional<Op> baseline_for;  // An operation that the usual baselines lack.
  bool featured = false;           // One of the few that plots bring forward.
  bool repeatable = false;         // The same bits on every run.
  std::optional<Op> varies_in;     // Except in this operation.
  bool correctly_rounded = false;
  bool takes_several_axes = false;  // Even those that no one stride walks.
  bool takes_launch = false;        // Follows Call::launch.
  bool uses_modules = false;        // Those of kernels/modules, which may have to be built first.
  std::map<Type, LowerPrecision> lower_precision;
  // Optional. False where the variant is beside the point, such as a packing peer on a plain
  // vector: it then gets a row only if the user names it. Like `refuse`, it sees no pointers.
  std::function<bool(const Call&)> relevant;
  bool hides_refusals = false;  // It is also beside the point wherever it refuses.
  std::function<Refusal(const Call&)> refuse;
  // Optional, for a peer. Why it is known to fail such a call. That is reported, but is no finding.
  std::function<std::optional<std::string>(const Call&)> known_fault;
  // Optional. Whether it claims, for such a call, that a row's bits do not depend on the batch.
  std::function<bool(const Call&)> batch_invariant;
  // Optional. The length that it takes in place of this call's: the next, or else its longest.
  std::function<std::optional<Index>(const Call&)> nearest_length;
  // Optional. The device memory that `prepare` takes, where that grows with the input.
  std::function<std::size_t(const Call&)> scratch_bytes;
  std::function<Kernel(const Call&, Device&)> prepare;

  bool on_gpu() const { return device == DeviceKind::gpu; }
  Role role_in(Op op) const { return baseline_for == op ? Role::baseline : role; }
  bool knows(Op op) const { return std::count(ops.begin(), ops.end(), named(op)) > 0; }
  bool repeats_in(Op op) const { return repeatable && varies_in != named(op); }
  bool is_users() const { return !file.library.empty(); }
  // Not a framework's function that is there to be compared with.
  bool is_users_own() const { return is_users() && role == Role::candidate; }
};

inline bool is_dot(const Call& call) { return call.op == Op::dot || call.op == Op::dotc; }
inline bool is_search(const Call& call) { return call.op == Op::iamax || call.op == Op::iamin; }
inline bool sums_elements(const Call& call) { return operation(call.op).takes_axis; }

// Both are empty without CUDA.
std::vector<Variant> gpu_variants();
std::string cublas_version();

// Its name in a table, with any lower precision that it declares for this type, or for any.
inline std::string label_of(const Variant& variant, std::optional<Type> type = std::nullopt) {
  for (const auto& [declared, lower] : variant.lower_precision) {
    if (type.value_or(declared) == declared)
      return variant.name + " (" + std::to_string(lower.input_bits) + " bits)";
  }
  return variant.name;
}

inline Refusal refusal_of(const Variant& variant, const Call& call) {
  if (!variant.on_gpu() && call.timing != TimingMode::call)
    return "the CPU has no streams or graphs";
  if (!variant.knows(call.op)) return "takes " + listed(variant.ops) + " only";
  if (call.axis && !operation(call.op).takes_axis) return "has no call for these axes";
  if (has_several_axes(call) && !variant.takes_several_axes)
    return "takes one axis, or neighbouring ones";
  return variant.refuse ? variant.refuse(call) : std::nullopt;
}

inline bool is_relevant(const Variant& variant, const Call& call) {
  if (!variant.on_gpu() && call.timing != TimingMode::call) return false;
  const Operation& op = operation(call.op);
  if ((op.is_ragged || op.gives_rows) && !variant.knows(call.op)) return false;
  if (has_several_axes(call) && !variant.takes_several_axes && !variant.is_users()) return false;
  if (variant.hides_refusals && refusal_of(variant, call)) return false;
  return !variant.relevant || variant.relevant(call);
}

}  // namespace dotbench::bench
