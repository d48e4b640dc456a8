// Means, variances, cosines and distances on the GPU. gpu.cuh includes it, and says what holds for
// every call. With an `axis`, the results are dense and row-major in the other dimensions.
#pragma once

#include "dotbench/core/statistics.hpp"
#include "dotbench/gpu/sums.cuh"
#include "dotbench/gpu/variance.cuh"

namespace dotbench {
namespace detail {

template <class Out, class Source>
using DividedElements = Divided<Summands<Summand::value, Out, Source>>;

template <class Total, class T, class Out>
void divide_view(const View<T>& x, Out* result, gpu::Scratch& scratch, cudaStream_t stream) {
  require_result_type<Summand::value, T, Out>();
  with_elements(x, [&](auto loads) {
    DividedElements<Out, decltype(loads)> source(loads);
    source.by = divisor_of(x.size());
    reduce<Total>(source, result, scratch, stream);
  });
}

template <class Total, class T, class Out>
void divide_axis(const View<T>& x, int axis, Out* results, gpu::Scratch& scratch,
                 cudaStream_t stream) {
  require_result_type<Summand::value, T, Out>();
  const Divisor by = divisor_of(lines_along(x, axis).first.size());
  with_lines(x, axis, scratch, [&](auto loads) {
    auto sources = loads.template as<DividedElements<Out, decltype(loads.first)>>();
    sources.first.by = by;
    with_accumulator_for<Total>(ScratchAccess::gpu(scratch).slow_doubles, [&](auto chosen) {
      reduce_rows<decltype(chosen)>(sources, results, scratch, stream);
    });
  });
}

template <class Total, class T>
void reduce_pairs(const View<T>& x, const View<T>& y, Result<T>* result, gpu::Scratch& scratch,
                  cudaStream_t stream) {
  require_real<T>();
  const auto merged = merge_dimensions(x, y);
  with_source(merged.first, merged.second, false,
              [&](const auto& source) { reduce<Total>(source, result, scratch, stream); });
}

template <class Total, class T>
void reduce_pairs(const View<T>& x, const View<T>& y, int axis, Result<T>* results,
                  gpu::Scratch& scratch, cudaStream_t stream) {
  require_real<T>();
  const Rows<T> rows = rows_along(x, y, axis);
  if (rows.x_starts.size() == 0) return;
  with_row_sources(rows, ScratchAccess::gpu(scratch), [&](const auto& sources) {
    reduce_rows<Total>(sources, results, scratch, stream);
  });
}

}  // namespace detail

namespace gpu {

// The sum, divided by the number of elements, or NaN with none. A sum that overflows does no harm.
// For the means and var, `Out` may be double where the usual result is float.
template <class T, class Out>
void mean(const View<T>& x, Out* result, Scratch& scratch, cudaStream_t stream) {
  detail::divide_view<detail::PlainMean<Out>>(x, result, scratch, stream);
}
template <class T, class Out>
void mean(const View<T>& x, int axis, Out* results, Scratch& scratch, cudaStream_t stream) {
  detail::divide_axis<detail::PlainMean<Out>>(x, axis, results, scratch, stream);
}

// The true mean, rounded once.
template <class T, class Out>
void exact_mean(const View<T>& x, Out* result, Scratch& scratch, cudaStream_t stream) {
  using Total = detail::ProvenTotal<detail::Summand::value, Out>;
  detail::divide_view<Total>(x, result, scratch, stream);
}
template <class T, class Out>
void exact_mean(const View<T>& x, int axis, Out* results, Scratch& scratch, cudaStream_t stream) {
  using Total = detail::ProvenTotal<detail::Summand::value, Out>;
  detail::divide_axis<Total>(x, axis, results, scratch, stream);
}

// The squared deviations from the mean, over n - ddof, as in NumPy. It is never negative.
template <class T, class Out>
void var(const View<T>& x, Out* result, Scratch& scratch, cudaStream_t stream, Index ddof = 0) {
  detail::variance_of_view(x, ddof, result, scratch, stream);
}
template <class T, class Out>
void var(const View<T>& x, int axis, Out* results, Scratch& scratch, cudaStream_t stream,
         Index ddof = 0) {
  detail::variance_of_lines(x, axis, ddof, results, scratch, stream);
}

// x . y / (|x| |y|), within [-1, 1], for finite elements of any size. With a zero vector it is 0.
template <class T>
void cosine(const View<T>& x, const View<T>& y, Result<T>* result, Scratch& scratch,
            cudaStream_t stream) {
  detail::reduce_pairs<detail::Cosine<T>>(x, y, result, scratch, stream);
}
template <class T>
void cosine(const View<T>& x, const View<T>& y, int axis, Result<T>* results, Scratch& scratch,
            cudaStream_t stream) {
  detail::reduce_pairs<detail::Cosine<T>>(x, y, axis, results, scratch, stream);
}

// The sum of (x - y)^2.
template <class T>
void sqdist(const View<T>& x, const View<T>& y, Result<T>* result, Scratch& scratch,
            cudaStream_t stream) {
  detail::reduce_pairs<detail::SquaredDistance<T>>(x, y, result, scratch, stream);
}
template <class T>
void sqdist(const View<T>& x, const View<T>& y, int axis, Result<T>* results, Scratch& scratch,
            cudaStream_t stream) {
  detail::reduce_pairs<detail::SquaredDistance<T>>(x, y, axis, results, scratch, stream);
}

}  // namespace gpu
}  // namespace dotbench
