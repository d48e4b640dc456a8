// The scatters, segmented sums and sparse products of <dotbench/dotbench.h>.
#include "ragged.hpp"

#include <string>

#include "arguments.hpp"
#include "cpu_modules.hpp"
#include "dotbench/ragged/workspace.hpp"
#include "status.hpp"
#include "types.hpp"

namespace dotbench::c {
namespace {

void check_terms(const char* name, const dotbench_view* view) {
  check_elements(name, view);
  if (is_complex(view->type)) {
    refuse(name + std::string(" is complex. Add complex numbers as rows of two real ones"));
  }
  if (view->rank != 1 && view->rank != 2) {
    refuse(name + (" has " + std::to_string(view->rank)) +
           " dimensions, and must be a vector or a matrix");
  }
}

detail::ragged::Indices list_of(const char* name, const dotbench_view* view, int base) {
  check_indices(name, view);
  check_vector(name, *view);
  if (view->type == DOTBENCH_I32) {
    return detail::ragged::indices_of(name, view_of<std::int32_t>(*view), base);
  }
  return detail::ragged::indices_of(name, view_of<std::int64_t>(*view), base);
}

void run(const RaggedCall& call, const dotbench_options* given_options) {
  const dotbench_options options = checked_options(given_options);
  check_terms("x", call.x);
  if (call.y != nullptr) {
    check_terms(call.columns ? "the list of values" : "y", call.y);
    if (call.columns && call.y->type != call.x->type)
      refuse("the matrix and x have different types");
    check_same_type(*call.x, *call.y);
  }
  const Index outputs = call.starts ? call.starts->size - 1 : call.outputs;
  if (outputs > 0 && (call.x->rank == 1 || call.x->shape[1] > 0)) {
    check_address("the result", call.results, dotbench_result_type(DOTBENCH_SUM, call.x->type));
  }
  if (options.device == DOTBENCH_GPU) return enqueue(call, options);
  with_sums(call, [&](const auto& sums, auto* results) {
    detail::ragged::run_on_host(sums, options.exact != 0, results, options.threads);
  });
}

}  // namespace
}  // namespace dotbench::c

using namespace dotbench::c;

int dotbench_scatter_add(const dotbench_view* x, const dotbench_view* y, const dotbench_view* index,
                         int base, void* results, int64_t outputs,
                         const dotbench_workspace* workspace, const dotbench_options* options) {
  return status_of([&] {
    run({x, y, list_of("the index", index, base), {}, {}, outputs, results, workspace}, options);
  });
}

int dotbench_segment_sum(const dotbench_view* x, const dotbench_view* y,
                         const dotbench_view* starts, int base, void* results,
                         const dotbench_workspace* workspace, const dotbench_options* options) {
  return status_of([&] {
    run({x, y, {}, list_of("the list of starts", starts, base), {}, 0, results, workspace},
        options);
  });
}

int dotbench_spmv(const dotbench_view* values, const dotbench_view* columns,
                  const dotbench_view* starts, int base, const dotbench_view* x, void* results,
                  const dotbench_workspace* workspace, const dotbench_options* options) {
  return status_of([&] {
    check_elements("the list of values", values);
    run({x,
         values,
         {},
         list_of("the list of starts", starts, base),
         list_of("the list of columns", columns, base),
         0,
         results,
         workspace},
        options);
  });
}

int64_t dotbench_workspace_bytes(int64_t terms, int64_t outputs, int64_t width) {
  int64_t bytes = -1;
  status_of([&] { bytes = dotbench::detail::ragged::scatter_bytes(terms, outputs, width); });
  return bytes;
}
