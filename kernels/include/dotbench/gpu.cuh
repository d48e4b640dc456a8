// Dots, sums and norms on the GPU. Each call here is one launch on `stream`: it allocates nothing,
// waits only for CUDA to load a kernel at its first use, can be captured in a graph, and writes its
// whole result. Views and results are in memory that the device can reach. Shapes that do not suit
// throw LayoutError, and a failed launch CudaError.
#pragma once

#include "dotbench/core/adapted.hpp"
#include "dotbench/core/exact_sum.hpp"
#include "dotbench/core/merge_dimensions.hpp"
#include "dotbench/core/view.hpp"
#include "dotbench/gpu/computed.cuh"
#include "dotbench/gpu/reduce.cuh"
#include "dotbench/gpu/reduce_columns.cuh"
#include "dotbench/gpu/reduce_rows.cuh"
#include "dotbench/gpu/scratch.cuh"
#include "dotbench/gpu/statistics.cuh"
#include "dotbench/gpu/sums.cuh"
#include "dotbench/ragged.cuh"

namespace dotbench {
namespace detail {

template <class T, class Use>
decltype(auto) with_products(const View<T>& x, const View<T>& y, bool conjugate, Use&& use) {
  const auto [x_merged, y_merged] = merge_dimensions(x, y);
  return with_source(x_merged, y_merged, conjugate, use);
}

template <class T, class I>
Gathered<T, I> gathered(const View<T>& x, const View<T>& y, const View<I>& index, Index base,
                        gpu::Scratch& scratch) {
  static_assert(std::is_integral_v<I> && sizeof(I) >= 4, "indices are integers of 32 or 64 bits");
  check_gather(x.layout(), y.layout(), index.layout(), base);
  return {as_vector(x), as_vector(y), as_vector(index), base,
          &ScratchAccess::state(scratch)->report.bad_index};
}

template <class Accumulator, class T>
void reduce_products(const View<T>& x, const View<T>& y, bool conjugate, Result<T>* result,
                     gpu::Scratch& scratch, cudaStream_t stream) {
  with_products(x, y, conjugate,
                [&](const auto& source) { reduce<Accumulator>(source, result, scratch, stream); });
}

template <class Accumulator, class T>
void reduce_each(const Rows<T>& rows, Result<T>* results, gpu::Scratch& scratch,
                 cudaStream_t stream) {
  if (rows.x_starts.size() == 0) return;
  with_row_sources(rows, ScratchAccess::gpu(scratch), [&](const auto& sources) {
    with_accumulator_for<Accumulator>(ScratchAccess::gpu(scratch).slow_doubles, [&](auto chosen) {
      reduce_rows<decltype(chosen)>(sources, results, scratch, stream);
    });
  });
}

template <bool kLargest, class T>
void find_extreme(const View<T>& x, Index* result, gpu::Scratch& scratch, cudaStream_t stream) {
  require_rank("x", x.layout(), 1);
  if (x.size() == 0) return DOTBENCH_CUDA(cudaMemsetAsync(result, 0, sizeof *result, stream));
  with_source<false>(x, x, false, [&](const auto& source) {
    reduce<Extreme<T, kLargest>>(source, result, scratch, stream);
  });
}

}  // namespace detail

namespace gpu {

// The sum of x * y over two views of one shape. The same call gives the same bits on every run.
template <class T>
void dot(const View<T>& x, const View<T>& y, Result<T>* result, Scratch& scratch,
         cudaStream_t stream) {
  detail::reduce_products<detail::PlainDot<T>>(x, y, false, result, scratch, stream);
}

// The same, with x conjugated.
template <class T>
void dotc(const View<T>& x, const View<T>& y, Result<T>* result, Scratch& scratch,
          cudaStream_t stream) {
  detail::reduce_products<detail::PlainDot<T>>(x, y, true, result, scratch, stream);
}

// The sum of x[i] * y[index[i] - base]. An index out of range is not followed: the result is NaN,
// and Scratch::check() names its position.
template <class T, class I>
void gather(const View<T>& x, const View<T>& y, const View<I>& index, Index base, Result<T>* result,
            Scratch& scratch, cudaStream_t stream) {
  detail::reduce<detail::PlainDot<T>>(detail::gathered(x, y, index, base, scratch), result, scratch,
                                      stream);
}

// The dot of each row of two matrices of one shape.
template <class T>
void batched(const View<T>& x, const View<T>& y, Result<T>* results, Scratch& scratch,
             cudaStream_t stream) {
  detail::reduce_each<detail::PlainDot<T>>(detail::batch_rows(x, y), results, scratch, stream);
}

// The matrix product, dense and row-major, as one dot per output. cuBLAS is far faster.
template <class T>
void gemm(const View<T>& x, const View<T>& y, Result<T>* results, Scratch& scratch,
          cudaStream_t stream) {
  detail::reduce_each<detail::PlainDot<T>>(detail::product_rows(x, y), results, scratch, stream);
}

// The 1-based position of the largest magnitude: first on ties, 0 when empty, NaN passed over.
template <class T>
void iamax(const View<T>& x, Index* result, Scratch& scratch, cudaStream_t stream) {
  detail::find_extreme<true>(x, result, scratch, stream);
}

template <class T>
void iamin(const View<T>& x, Index* result, Scratch& scratch, cudaStream_t stream) {
  detail::find_extreme<false>(x, result, scratch, stream);
}

// The exact_ calls return the exact sum of the exact products, rounded once to nearest, ties to
// even. Their bits depend on nothing but the values.
template <class T>
void exact_dot(const View<T>& x, const View<T>& y, Result<T>* result, Scratch& scratch,
               cudaStream_t stream) {
  detail::reduce_products<detail::ProvenDot<T>>(x, y, false, result, scratch, stream);
}

template <class T>
void exact_dotc(const View<T>& x, const View<T>& y, Result<T>* result, Scratch& scratch,
                cudaStream_t stream) {
  detail::reduce_products<detail::ProvenDot<T>>(x, y, true, result, scratch, stream);
}

template <class T, class I>
void exact_gather(const View<T>& x, const View<T>& y, const View<I>& index, Index base,
                  Result<T>* result, Scratch& scratch, cudaStream_t stream) {
  detail::reduce<detail::ProvenDot<T>>(detail::gathered(x, y, index, base, scratch), result,
                                       scratch, stream);
}

template <class T>
void exact_batched(const View<T>& x, const View<T>& y, Result<T>* results, Scratch& scratch,
                   cudaStream_t stream) {
  detail::reduce_each<detail::ProvenDot<T>>(detail::batch_rows(x, y), results, scratch, stream);
}

// The unrounded dot of one shard of real numbers, to be merged with others: see ExactSum.
template <class T>
void exact_partial(const View<T>& x, const View<T>& y, ExactSum<Result<T>>* partial,
                   Scratch& scratch, cudaStream_t stream) {
  static_assert(!detail::kIsComplex<T>, "exact_partial takes real types");
  detail::with_products(x, y, false, [&](const auto& source) {
    const int blocks = detail::blocks_for(detail::Workload::proven, source, scratch);
    detail::launch(detail::unrounded_kernel<std::decay_t<decltype(source)>, Result<T>>, {blocks},
                   detail::Start::in_turn, stream, source, partial,
                   detail::ScratchAccess::state(scratch));
  });
}

// The sum of the elements. Here and below, `Out` may be double where the usual result is float.
// With an `axis`, only that dimension is reduced, and the results are dense and row-major in the
// others.
template <class T, class Out>
void sum(const View<T>& x, Out* result, Scratch& scratch, cudaStream_t stream) {
  detail::reduce_view<detail::Summand::value, detail::Rounding::plain>(x, result, scratch, stream);
}
template <class T, class Out>
void sum(const View<T>& x, int axis, Out* results, Scratch& scratch, cudaStream_t stream) {
  detail::reduce_axis<detail::Summand::value, detail::Rounding::plain>(x, axis, results, scratch,
                                                                       stream);
}

// The sum of the magnitudes, with |re| + |im| for a complex number.
template <class T, class Out>
void asum(const View<T>& x, Out* result, Scratch& scratch, cudaStream_t stream) {
  detail::reduce_view<detail::Summand::magnitude, detail::Rounding::plain>(x, result, scratch,
                                                                           stream);
}
template <class T, class Out>
void asum(const View<T>& x, int axis, Out* results, Scratch& scratch, cudaStream_t stream) {
  detail::reduce_axis<detail::Summand::magnitude, detail::Rounding::plain>(x, axis, results,
                                                                           scratch, stream);
}

// The Euclidean norm. It overflows or underflows only if the norm itself does.
template <class T, class Out>
void nrm2(const View<T>& x, Out* result, Scratch& scratch, cudaStream_t stream) {
  detail::reduce_view<detail::Summand::square, detail::Rounding::plain>(x, result, scratch, stream);
}
template <class T, class Out>
void nrm2(const View<T>& x, int axis, Out* results, Scratch& scratch, cudaStream_t stream) {
  detail::reduce_axis<detail::Summand::square, detail::Rounding::plain>(x, axis, results, scratch,
                                                                        stream);
}

// The same three, correctly rounded. exact_nrm2 rounds only the root.
template <class T, class Out>
void exact_sum(const View<T>& x, Out* result, Scratch& scratch, cudaStream_t stream) {
  detail::reduce_view<detail::Summand::value, detail::Rounding::once>(x, result, scratch, stream);
}
template <class T, class Out>
void exact_sum(const View<T>& x, int axis, Out* results, Scratch& scratch, cudaStream_t stream) {
  detail::reduce_axis<detail::Summand::value, detail::Rounding::once>(x, axis, results, scratch,
                                                                      stream);
}

template <class T, class Out>
void exact_asum(const View<T>& x, Out* result, Scratch& scratch, cudaStream_t stream) {
  detail::reduce_view<detail::Summand::magnitude, detail::Rounding::once>(x, result, scratch,
                                                                          stream);
}
template <class T, class Out>
void exact_asum(const View<T>& x, int axis, Out* results, Scratch& scratch, cudaStream_t stream) {
  detail::reduce_axis<detail::Summand::magnitude, detail::Rounding::once>(x, axis, results, scratch,
                                                                          stream);
}

template <class T, class Out>
void exact_nrm2(const View<T>& x, Out* result, Scratch& scratch, cudaStream_t stream) {
  detail::reduce_view<detail::Summand::square, detail::Rounding::once>(x, result, scratch, stream);
}
template <class T, class Out>
void exact_nrm2(const View<T>& x, int axis, Out* results, Scratch& scratch, cudaStream_t stream) {
  detail::reduce_axis<detail::Summand::square, detail::Rounding::once>(x, axis, results, scratch,
                                                                       stream);
}

// Your own reduction. `Accumulator{}` stands for no elements, and takes add(element) and
// merge(other) in any order. The result is what its finish() returns.
template <class Accumulator, class T>
void reduce(const View<T>& x, detail::OutputOf<Accumulator>* result, Scratch& scratch,
            cudaStream_t stream) {
  detail::with_elements(x, [&](const auto& source) {
    detail::reduce<detail::Adapted<Accumulator>>(source, result, scratch, stream);
  });
}
template <class Accumulator, class T>
void reduce(const View<T>& x, int axis, detail::OutputOf<Accumulator>* results, Scratch& scratch,
            cudaStream_t stream) {
  detail::with_lines(x, axis, scratch, [&](const auto& sources) {
    detail::reduce_rows<detail::Adapted<Accumulator>>(sources, results, scratch, stream);
  });
}

// The sum of term(i) for i below `count`. A term is a number or a Product. `term` is copied to the
// device, runs exactly once for each i, in any order, and may write to memory.
template <class Function, class Out>
void sum_of(Index count, Function term, Out* result, Scratch& scratch, cudaStream_t stream) {
  detail::require_term_count(count);
  detail::reduce<detail::PlainDot<Out>>(detail::Computed<Out, Function>{count, term}, result,
                                        scratch, stream);
}

// If the fast pass declines, again(i) is called, after every term has run. It must return what
// term(i) returned, and write nothing.
template <class Function, class Again, class Out>
void exact_sum_of(Index count, Function term, Again again, Out* result, Scratch& scratch,
                  cudaStream_t stream) {
  detail::require_term_count(count);
  detail::reduce<detail::ProvenDot<Out>>(
      detail::Recomputable<Out, Function, Again>{{count, term}, again}, result, scratch, stream);
}

}  // namespace gpu
}  // namespace dotbench
