// Sums and norms of one view, through the dot's sources and kernels.
#pragma once

#include <type_traits>

#include "dotbench/core/axis.hpp"
#include "dotbench/core/summands.hpp"
#include "dotbench/gpu/reduce.cuh"
#include "dotbench/gpu/reduce_columns.cuh"
#include "dotbench/gpu/reduce_rows.cuh"

namespace dotbench::detail {

// Hands out the terms that stand for a source's elements.
template <Summand kSummand, class Out, class Source>
struct Summands : Source {
  using Element = Out;

  explicit Summands(const Source& source) : Source(source) {}

  template <class Loaded, class Add>
  __device__ static void expand(const Term<Loaded>& loaded, Add&& add) {
#pragma unroll
    for (int which = 0; which < kTermsPerElement<kSummand, Loaded>; ++which) {
      add(term_of<kSummand, Out>(loaded.x, which));
    }
  }

  template <int kInFlight, class Add>
  __device__ void for_each(const ThreadSlice& slice, Add&& add) const {
    Source::template for_each<kInFlight>(slice, [&](const auto& loaded) { expand(loaded, add); });
  }
};

template <Summand kSummand, Rounding kRounding, class T, class Out>
using TotalOf = std::conditional_t<kRounding == Rounding::once, ProvenTotal<kSummand, Out>,
                                   PlainTotal<kSummand, T, Out>>;

// Calls `use` with the fastest source of x's elements, in any order.
template <class T, class Use>
void with_elements(const View<T>& x, Use&& use) {
  const View<T> merged = merge_dimensions(x, x).first;
  with_source<false>(merged, merged, false, use);
}

// The same for the lines along an axis, if there are any.
template <class T, class Use>
void with_lines(const View<T>& x, int axis, const gpu::Scratch& scratch, Use&& use) {
  const Lines<T> lines = lines_along(x, axis);
  if (lines.starts.size() == 0) return;
  const Rows<T> rows{lines.first, lines.first, lines.starts, lines.starts};
  with_row_sources<false>(rows, ScratchAccess::gpu(scratch), use);
}

template <Summand kSummand, Rounding kRounding, class T, class Out>
void reduce_view(const View<T>& x, Out* result, gpu::Scratch& scratch, cudaStream_t stream) {
  require_result_type<kSummand, T, Out>();
  with_elements(x, [&](auto source) {
    reduce<TotalOf<kSummand, kRounding, T, Out>>(Summands<kSummand, Out, decltype(source)>(source),
                                                 result, scratch, stream);
  });
}

template <Summand kSummand, Rounding kRounding, class T, class Out>
void reduce_axis(const View<T>& x, int axis, Out* results, gpu::Scratch& scratch,
                 cudaStream_t stream) {
  require_result_type<kSummand, T, Out>();
  with_lines(x, axis, scratch, [&](auto loads) {
    const auto sources = loads.template as<Summands<kSummand, Out, decltype(loads.first)>>();
    with_accumulator_for<TotalOf<kSummand, kRounding, T, Out>>(
        ScratchAccess::gpu(scratch).slow_doubles,
        [&](auto chosen) { reduce_rows<decltype(chosen)>(sources, results, scratch, stream); });
  });
}

}  // namespace dotbench::detail
