#include "blas.hpp"

#include <algorithm>
#include <cfenv>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "aligned_step.hpp"
#include "arguments.hpp"
#include "failure.hpp"
#include "gpu.hpp"
#include "moderate_range.hpp"
#include "run_step.hpp"

namespace dotbench::c {
namespace {

Index length_of(const BlasCall& call) {
  const bool needs_positive_increment = call.operation == DOTBENCH_ASUM ||
                                        call.operation == DOTBENCH_IAMAX ||
                                        call.operation == DOTBENCH_IAMIN;
  return needs_positive_increment && call.incx <= 0 ? 0 : std::max<Index>(call.n, 0);
}

Operand vector_of(const char* name, int type, Index n, const void* lowest, Index increment,
                  bool on_gpu) {
  // The CPU can copy a vector from any address, so the check sees an aligned one.
  const Index excess = on_gpu ? 0 : reinterpret_cast<std::uintptr_t>(lowest) % size_of(type);
  const dotbench_view view{static_cast<const char*>(lowest) - excess, type, 1, &n, &increment};
  check_elements(name, &view);
  if (n <= 1) increment = 1;
  const Index reach = std::max<Index>(n - 1, 0) * std::abs(increment);
  return {lowest, reach + 1, increment < 0 ? reach : 0, 1, {n}, {increment}};
}

Step step_of(const BlasCall& call, bool exact, bool on_gpu, void* result) {
  const Index n = length_of(call);
  const Operand x = vector_of("x", call.type, n, call.x, call.incx, on_gpu);
  const Calls calls = calls_for(call.operation, call.type, exact);
  Step step{calls.whole, exact, x, x, {}, 0, result, 1, calls.ddof};
  if (reads_y(step)) step.y = vector_of("y", call.type, n, call.y, call.incy, on_gpu);
  return step;
}

// While it lives, nothing traps. Afterwards the thread's flags are as they were before.
class FlagsKept {
 public:
  FlagsKept() : is_saved_(std::feholdexcept(&before_) == 0) {}
  FlagsKept(const FlagsKept&) = delete;
  ~FlagsKept() {
    if (is_saved_) std::fesetenv(&before_);
  }

 private:
  std::fenv_t before_{};
  bool is_saved_;
};

// The flags that a result may stand for, by the exponents of its parts.
int flags_suggested_by(const Complex<double>& result, int type) {
  return with_element(type, [&](auto element) {
    using F = detail::Format<detail::RealOf<decltype(element)>>;
    typename F::Bits parts[detail::kParts<decltype(element)>];
    std::memcpy(parts, &result, sizeof parts);
    int flags = 0;
    for (const auto part : parts) {
      if ((part & F::kInfinity) == F::kInfinity) flags |= FE_OVERFLOW | FE_INVALID;
      if ((part & F::kInfinity) == 0) flags |= FE_UNDERFLOW;
    }
    return flags;
  });
}

bool has_moderate_operands(const Step& step, int type) {
  return has_moderate_range(step.x, type) && (!reads_y(step) || has_moderate_range(step.y, type));
}

// The flags of other threads are lost, and those of an exact sum's proof mean nothing. So where the
// result may have left the range, a plain sum on this thread finds the flags that BLAS would raise.
void raise_flags_of(Step step, int type, int result_type, const Complex<double>& result) {
  int flags = is_element(result_type) ? flags_suggested_by(result, result_type) : 0;
  if (flags == 0 || has_moderate_operands(step, type)) return;
  {
    const FlagsKept kept;
    Complex<double> unused{};
    step.exact = false;
    step.result = &unused;
    run(step, type, result_type, {0, DOTBENCH_CPU, 1, 0, nullptr});
    flags = std::fetestexcept(flags);
  }
  std::feraiseexcept(flags);
}

}  // namespace

void blas(const BlasCall& call, void* result, const dotbench_options& options) {
  const bool on_gpu = options.device == DOTBENCH_GPU;
  Complex<double> value{};  // The caller's result may be one of the elements.
  const Step step = step_of(call, options.exact != 0, on_gpu, on_gpu ? result : &value);
  const int result_type = dotbench_result_type(call.operation, call.type);
  if (on_gpu || result == nullptr) check_address("the result", result, result_type);
  if (on_gpu) return run(step, call.type, result_type, options);

  {
    std::optional<FlagsKept> kept;
    if (step.exact) kept.emplace();
    run(step, call.type, result_type, options);
  }
  raise_flags_of(step, call.type, result_type, value);
  std::memcpy(result, &value, size_of(result_type));
}

bool blas_without_flags(const BlasCall& call, void* result, const dotbench_options& options) {
  const Step step = step_of(call, options.exact != 0, false, result);
  // A flag stays raised, so after a program's first rounding this one is no concern.
  const bool may_differ =
      std::fetestexcept(FE_INEXACT) == 0 || !has_moderate_operands(step, call.type);
  const FlagsKept kept;
  run(step, call.type, dotbench_result_type(call.operation, call.type), options);
  return may_differ;
}

void cublas(const CublasCall& call) {
  const Step step = step_of(call.blas, call.exact, true, call.result);
  if (call.result == nullptr) refuse("the result has a null address");
  if (!is_aligned(step.x.buffer, call.blas.type) || !is_aligned(step.y.buffer, call.blas.type) ||
      !(call.result_on_host || is_aligned(call.result, call.result_type))) {
    refuse("an address is not aligned as cuBLAS's types are");
  }
  run_as_cublas(step, call);
}

}  // namespace dotbench::c
