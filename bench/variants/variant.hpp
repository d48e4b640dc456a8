// An entry of the variant table: a kernel's name, what it takes and what it promises.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "devices/device.hpp"
#include "variants/call.hpp"

namespace dotbench::bench {

enum class Role : std::uint8_t { floor, baseline, candidate };

// The format of a real number, of each part of a complex one, or of an index.
enum class Scalar : std::uint8_t { f16, bf16, f32, f64, i32, i64 };

enum class Summation : std::uint8_t {
  any_order,        // The terms in an order that we do not know.
  chain,            // No term passes through more than `depth` roundings, its product's included.
  compensated,      // Rounded products, added with TwoSum; `depth` additions of errors in a chain.
  twice_precision,  // The same with the errors of the products too, as in Dot2.
  correctly_rounded,
};

// What the judge holds a result to.
struct Promise {
  Scalar accumulator = Scalar::f32;
  Scalar result = Scalar::f32;
  Summation summation = Summation::any_order;
  Index depth = 0;
  bool flushes_subnormals = false;
  bool passes_over_nan = true;  // For iamax and iamin. If not, NaN leaves the answer undefined.
  // Sums of |xy| outside which it is known to go wrong. With a finite limit that includes infinity.
  // `check` skips those cases and says so; `run` still calls a wrong result wrong.
  double least_magnitude = 0;
  double greatest_magnitude = std::numeric_limits<double>::infinity();
};

// A variant bound to one call. Its handles and scratch live as long as it does.
struct Kernel {
  // All that a caller needs for the result, queued on the device's stream. This is what is timed.
  std::function<void()> run;
  Promise promise;
  // Optional, and untimed. Waits, throws if the kernel reported an error since the last inspection,
  // and names the path that ran ("fast", "fallback"), or nothing if there is only one.
  std::function<std::string()> inspect = nullptr;
};

// Why a variant cannot take a call, or nothing if it can.
using Refusal = std::optional<std::string>;

struct Variant {
  std::string name;
  std::string summary;
  std::string file;  // The user's, as --kernel named it, or empty for a built-in variant.
  DeviceKind device = DeviceKind::gpu;
  Role role = Role::candidate;
  bool featured = false;    // One of the few that plots bring forward.
  bool repeatable = false;  // The same bits on every run.
  bool correctly_rounded = false;
  bool takes_launch = false;  // Follows Call::launch.
  // Optional. False where the variant is beside the point, such as a packing peer on a plain
  // vector: it then gets a row only if the user names it. Like `refuse`, it sees no pointers.
  std::function<bool(const Call&)> relevant;
  std::function<Refusal(const Call&)> refuse;
  // Optional. The device memory that `prepare` takes, where that grows with the input.
  std::function<std::size_t(const Call&)> scratch_bytes;
  std::function<Kernel(const Call&, Device&)> prepare;
};

// Neither touches a device, so the supervisor may call them. Without CUDA there are no GPU entries.
std::vector<Variant> gpu_variants();
std::vector<Variant> cpu_variants();

// The format of the type's own arithmetic: f64 for f64 and c128, and f32 for the rest.
constexpr Scalar natural_scalar(Type type) {
  return type == Type::f64 || type == Type::c128 ? Scalar::f64 : Scalar::f32;
}

}  // namespace dotbench::bench
