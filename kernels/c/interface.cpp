// The functions of <dotbench/dotbench.h>: each checks its arguments and turns them into steps.
#include <algorithm>
#include <string>

#include "aligned_step.hpp"
#include "arguments.hpp"
#include "blas.hpp"
#include "dimensions.hpp"
#include "drop_in.hpp"
#include "failure.hpp"
#include "for_python.hpp"
#include "gpu.hpp"
#include "run_step.hpp"
#include "status.hpp"
#include "types.hpp"

namespace dotbench::c {
namespace {

void check_operands(int operation, bool needs_y, const dotbench_view& x, const dotbench_view* y,
                    int axis) {
  if (needs_y) {
    check_elements("y", y);
    check_same_type(x, *y);
    check_same_shape(x, *y);
  } else if (y != nullptr) {
    refuse("only a dot, a cosine and a distance take a y");
  }
  if (axis < DOTBENCH_ALL_AXES || axis >= x.rank) {
    refuse("x has " + std::to_string(x.rank) + " dimensions, so it has no axis " +
           std::to_string(axis));
  }
  const bool search = operation == DOTBENCH_IAMAX || operation == DOTBENCH_IAMIN;
  if (search && axis == DOTBENCH_ALL_AXES) check_vector("without an axis, x", x);
}

void reduce(int operation, const dotbench_view* x, const dotbench_view* y, Axes axes, void* results,
            const dotbench_options& options, NarrowResults narrow = {}) {
  check_elements("x", x);
  const Calls calls = calls_for(operation, x->type, options.exact != 0);
  Step step{calls.whole, options.exact != 0, {}, {}, {}, 0, nullptr, 1, calls.ddof};
  check_operands(operation, reads_y(step), *x, y, axes.first);
  if (y == nullptr) y = x;

  // One step covers the inner dimensions, and there is a step for each position in the outer ones.
  Dimensions inner = dimensions_of(*x, *y);
  Dimensions outer;
  if (axes.first == DOTBENCH_ALL_AXES) {
    inner = fitted_to_view(std::move(inner));
  } else {
    const auto first = inner.begin() + axes.first;
    const Dimensions reduced(first, first + axes.count);
    inner.erase(first, first + axes.count);
    if (size_of(inner) == 0) return;
    outer = merged_in_order(inner);
    const int kept = calls.rows ? std::min<int>(outer.size(), kViewRank - axes.count) : 0;
    inner.assign(outer.end() - kept, outer.end());
    outer.resize(outer.size() - kept);
    step.results = size_of(inner);
    step.reduced = axes.count;
    inner.insert(inner.end(), reduced.begin(), reduced.end());
    if (calls.rows && kept > 0) step.call = *calls.rows;
  }

  const int result_type = dotbench_result_type(operation, x->type);
  check_address("the result", results, result_type);
  for (Index position = 0; position < size_of(outer); ++position) {
    step.x = operand_of(*x, 0, inner, outer, position);
    step.y = operand_of(*y, 1, inner, outer, position);
    step.result = static_cast<char*>(results) + position * step.results * size_of(result_type);
    run(step, x->type, result_type, options);
    if (narrow.first == nullptr) continue;
    void* const part = static_cast<std::uint16_t*>(narrow.first) + position * step.results;
    run(Narrowing(step, operation, x->type, part, narrow.type), options);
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
  check_indices("the index", index);
  check_same_type(*x, *y);
  const int result_type = dotbench_result_type(DOTBENCH_DOT, x->type);
  check_address("the result", result, result_type);
  run({index->type == DOTBENCH_I32 ? Routine::gather32 : Routine::gather64, options.exact != 0,
       vector_of("x", *x), vector_of("y", *y), vector_of("the index", *index), base, result},
      x->type, result_type, options);
}

}  // namespace
}  // namespace dotbench::c

using namespace dotbench::c;

int dotbench_reduce(int operation, const dotbench_view* x, const dotbench_view* y, int axis,
                    void* results, const dotbench_options* options) {
  return status_of([&] { reduce(operation, x, y, {axis}, results, checked_options(options)); });
}

int dotbench_detail_reduce(int operation, const dotbench_view* x, const dotbench_view* y, Axes axes,
                           void* results, NarrowResults narrow, const dotbench_options* options) {
  return status_of([&] { reduce(operation, x, y, axes, results, *options, narrow); });
}

int dotbench_blas(int operation, int type, int64_t n, const void* x, int64_t incx, const void* y,
                  int64_t incy, void* result, const dotbench_options* options) {
  return status_of([&] {
    blas({operation, type, n, x, incx, y, incy}, result, checked_options(options));
  });
}

int dotbench_detail_blas(const BlasCall* call, const dotbench_options* options, void* result,
                         bool* may_differ) {
  return status_of([&] { *may_differ = blas_without_flags(*call, result, *options); });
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
  operation = kind_of(operation);
  if (!is_element(type) || operation < DOTBENCH_DOT || operation > DOTBENCH_SQDIST) return 0;
  if (is_complex(type) && operation >= DOTBENCH_VAR) return 0;
  if (operation == DOTBENCH_IAMAX || operation == DOTBENCH_IAMIN) return DOTBENCH_I64;
  if (is_complex(type) && operation != DOTBENCH_ASUM && operation != DOTBENCH_NRM2) return type;
  return type == DOTBENCH_F64 || type == DOTBENCH_C128 ? DOTBENCH_F64 : DOTBENCH_F32;
}

const char* dotbench_last_error(void) { return last_error; }
