// The functions of <dotbench/dotbench.h>: each checks its arguments and turns them into steps.
#include <algorithm>
#include <cfenv>
#include <cstdio>
#include <cstring>
#include <string>

#include "arguments.hpp"
#include "blas_vectors.hpp"
#include "dimensions.hpp"
#include "drop_in.hpp"
#include "failure.hpp"
#include "gpu.hpp"
#include "types.hpp"

namespace dotbench::c {
namespace {

thread_local char last_error[512];  // Not a string, whose growth could throw.

template <class Work>
int status_of(const Work& work) noexcept {
  const auto failed = [](int status, const std::exception& error) {
    std::snprintf(last_error, sizeof last_error, "%s", error.what());
    return status;
  };
  try {
    work();
    return DOTBENCH_OK;
  } catch (const Failure& error) {
    return failed(error.status, error);
  } catch (const LayoutError& error) {
    return failed(DOTBENCH_BAD_ARGUMENT, error);
  } catch (const std::exception& error) {
    return failed(DOTBENCH_SYSTEM_ERROR, error);
  }
}

void run(const Step& step, int type, const dotbench_options& options) {
  if (options.device == DOTBENCH_GPU) return enqueue(step, type, options);
  with_element(type, [&](auto element) { run_on_cpu<decltype(element)>(step, options.threads); });
}

// The library's calls for an operation. `rows` takes up to `most_kept` dimensions beside the one
// that it reduces, and any others need a call for each of their positions.
struct Calls {
  Call whole;
  Call rows;
  std::size_t most_kept;
};

Calls calls_for(int operation, int type) {
  switch (operation) {
    case DOTBENCH_DOTC:
      if (is_complex(type)) return {Call::dotc, Call::dotc, 0};
      [[fallthrough]];
    case DOTBENCH_DOT:
      return {Call::dot, Call::batched, 1};
    case DOTBENCH_SUM:
      return {Call::sum, Call::sum_rows, kViewRank - 1};
    case DOTBENCH_ASUM:
      return {Call::asum, Call::asum_rows, kViewRank - 1};
    case DOTBENCH_NRM2:
      return {Call::nrm2, Call::nrm2_rows, kViewRank - 1};
    case DOTBENCH_IAMAX:
      return {Call::iamax, Call::iamax, 0};
    case DOTBENCH_IAMIN:
      return {Call::iamin, Call::iamin, 0};
    default:
      refuse("there is no operation " + std::to_string(operation));
  }
}

void check_operands(int operation, const dotbench_view& x, const dotbench_view* y, int axis) {
  if (operation == DOTBENCH_DOT || operation == DOTBENCH_DOTC) {
    check_elements("y", y);
    check_same_type(x, *y);
    check_same_shape(x, *y);
  } else if (y != nullptr) {
    refuse("only a dot takes a y");
  }
  if (axis < DOTBENCH_ALL_AXES || axis >= x.rank) {
    refuse("x has " + std::to_string(x.rank) + " dimensions, so it has no axis " +
           std::to_string(axis));
  }
  const bool search = operation == DOTBENCH_IAMAX || operation == DOTBENCH_IAMIN;
  if (search && axis == DOTBENCH_ALL_AXES) check_vector("without an axis, x", x);
}

void reduce(int operation, const dotbench_view* x, const dotbench_view* y, int axis, void* results,
            const dotbench_options& options) {
  check_elements("x", x);
  const Calls calls = calls_for(operation, x->type);
  check_operands(operation, *x, y, axis);
  if (y == nullptr) y = x;

  // One step covers the inner dimensions, and there is a step for each position in the outer ones.
  Dimensions inner = dimensions_of(*x, *y);
  Dimensions outer;
  Step step{calls.whole, options.exact != 0, {}, {}, {}, 0, nullptr};
  Index results_per_step = 1;
  if (axis == DOTBENCH_ALL_AXES) {
    inner = fitted_to_view(std::move(inner));
  } else {
    const Dimension reduced = inner[axis];
    inner.erase(inner.begin() + axis);
    if (size_of(inner) == 0) return;
    outer = merged_in_order(inner);
    const std::size_t kept = std::min(outer.size(), calls.most_kept);
    inner.assign(outer.end() - kept, outer.end());
    outer.resize(outer.size() - kept);
    results_per_step = size_of(inner);
    inner.push_back(reduced);
    if (kept > 0) step.call = calls.rows;
  }

  const int result_type = dotbench_result_type(operation, x->type);
  check_address("the result", results, result_type);
  for (Index position = 0; position < size_of(outer); ++position) {
    step.x = operand_of(*x, 0, inner, outer, position);
    step.y = operand_of(*y, 1, inner, outer, position);
    step.result = static_cast<char*>(results) + position * results_per_step * size_of(result_type);
    run(step, x->type, options);
  }
}

Operand vector_of(const char* name, const dotbench_view& view) {
  check_vector(name, view);
  return operand_of(view, 0, dimensions_of(view, view));
}

void gather(const dotbench_view* x, const dotbench_view* y, const dotbench_view* index, int base,
            void* result, const dotbench_options& options) {
  check_elements("x", x);
  check_elements("y", y);
  check_indices(index);
  check_same_type(*x, *y);
  check_address("the result", result, dotbench_result_type(DOTBENCH_DOT, x->type));
  run({index->type == DOTBENCH_I32 ? Call::gather32 : Call::gather64, options.exact != 0,
       vector_of("x", *x), vector_of("y", *y), vector_of("the index", *index), base, result},
      x->type, options);
}

Step step_of(const BlasCall& call, const BlasVectors& vectors, bool exact, void* result) {
  return {
      calls_for(call.operation, call.type).whole, exact, vectors.x(), vectors.y(), {}, 0, result};
}

void blas(const BlasCall& call, void* result, const dotbench_options& options) {
  const bool on_gpu = options.device == DOTBENCH_GPU;
  const BlasVectors vectors(call, on_gpu);
  Complex<double> aligned_result{};
  const Step step = step_of(call, vectors, options.exact != 0, on_gpu ? result : &aligned_result);
  const int result_type = dotbench_result_type(call.operation, call.type);
  if (on_gpu || result == nullptr) check_address("the result", result, result_type);
  if (on_gpu) return run(step, call.type, options);

  // The proof of an exact sum raises floating-point flags, which a Fortran program reports at STOP.
  std::fenv_t before;
  const bool restore = step.exact && std::fegetenv(&before) == 0;
  run(step, call.type, options);
  if (restore) std::fesetenv(&before);
  std::memcpy(result, &aligned_result, size_of(result_type));
}

void cublas(const CublasCall& call) {
  const BlasVectors vectors(call.blas, true);
  if (!call.result_on_host || call.result == nullptr) {
    check_address("the result", call.result, call.result_type);
  }
  run_as_cublas(step_of(call.blas, vectors, call.exact, call.result), call);
}

}  // namespace
}  // namespace dotbench::c

using namespace dotbench::c;

int dotbench_reduce(int operation, const dotbench_view* x, const dotbench_view* y, int axis,
                    void* results, const dotbench_options* options) {
  return status_of([&] { reduce(operation, x, y, axis, results, checked_options(options)); });
}

int dotbench_blas(int operation, int type, int64_t n, const void* x, int64_t incx, const void* y,
                  int64_t incy, void* result, const dotbench_options* options) {
  return status_of([&] {
    blas({operation, type, n, x, incx, y, incy}, result, checked_options(options));
  });
}

int dotbench_detail_cublas(const CublasCall* call) {
  return status_of([&] { cublas(*call); });
}

int dotbench_gather(const dotbench_view* x, const dotbench_view* y, const dotbench_view* index,
                    int base, void* result, const dotbench_options* options) {
  return status_of([&] { gather(x, y, index, base, result, checked_options(options)); });
}

int dotbench_wait(const dotbench_options* options) {
  return status_of([&] {
    if (checked_options(options).device == DOTBENCH_GPU) wait_for_stream(*options);
  });
}

int dotbench_result_type(int operation, int type) {
  if (!is_element(type) || operation < DOTBENCH_DOT || operation > DOTBENCH_IAMIN) return 0;
  if (operation == DOTBENCH_IAMAX || operation == DOTBENCH_IAMIN) return DOTBENCH_I64;
  if (is_complex(type) && operation != DOTBENCH_ASUM && operation != DOTBENCH_NRM2) return type;
  return type == DOTBENCH_F64 || type == DOTBENCH_C128 ? DOTBENCH_F64 : DOTBENCH_F32;
}

const char* dotbench_last_error(void) { return last_error; }
