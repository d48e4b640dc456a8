// Dots, sums and norms on the CPU, over views of float, double, Half, BFloat16 and Complex.
//
// `threads` is the most OpenMP threads that a call may use, 0 for OpenMP's default. The result has
// the same bits for any number of them. Shapes that do not suit a call throw LayoutError.
#pragma once

#include "dotbench/cpu/adapted.hpp"
#include "dotbench/cpu/exact.hpp"
#include "dotbench/cpu/matrices.hpp"
#include "dotbench/cpu/operations.hpp"
#include "dotbench/cpu/statistics.hpp"
#include "dotbench/cpu/sums.hpp"
#include "dotbench/cpu/tuned.hpp"
#include "dotbench/ragged.hpp"

namespace dotbench::cpu {

// The sum of x[i] * y[i] over two views of one shape.
template <class T>
inline Result<T> dot(const View<T>& x, const View<T>& y, int threads = 0) {
  return detail::host::dot(detail::host::Tuned{}, x, y, false, threads);
}

// The same with x conjugated.
template <class T>
inline Result<T> dotc(const View<T>& x, const View<T>& y, int threads = 0) {
  return detail::host::dot(detail::host::Tuned{}, x, y, true, threads);
}

// The sum of x[i] * y[index[i] - base]. An index out of range throws LayoutError and is not read.
template <class T, class Integer>
Result<T> gather(const View<T>& x, const View<T>& y, const View<Integer>& index, Index base,
                 int threads = 0) {
  return detail::host::gather(detail::host::Tuned{}, x, y, index, base, threads);
}

// The dot of each row of two matrices.
template <class T>
void batched(const View<T>& x, const View<T>& y, Result<T>* result, int threads = 0) {
  detail::host::batched(detail::host::Tuned{}, x, y, result, threads);
}

// The matrix product, written row by row.
template <class T>
void gemm(const View<T>& x, const View<T>& y, Result<T>* result, int threads = 0) {
  detail::host::gemm(detail::host::Tuned{}, x, y, result, threads);
}

// The position of the largest or smallest |re| + |im|, as in BLAS: 1-based, the first on ties, and
// 0 for an empty vector. NaN is passed over.
template <class T>
Index iamax(const View<T>& x, int threads = 0) {
  return detail::host::extreme<true>(x, threads);
}
template <class T>
Index iamin(const View<T>& x, int threads = 0) {
  return detail::host::extreme<false>(x, threads);
}

// The exact_ calls round the exact sum once, to nearest with ties to even, whatever the compiler's
// flags, the rounding mode or the handling of subnormals.
template <class T>
Result<T> exact_dot(const View<T>& x, const View<T>& y, int threads = 0) {
  return detail::host::dot(detail::host::Exact{}, x, y, false, threads);
}

template <class T>
Result<T> exact_dotc(const View<T>& x, const View<T>& y, int threads = 0) {
  return detail::host::dot(detail::host::Exact{}, x, y, true, threads);
}

template <class T, class Integer>
Result<T> exact_gather(const View<T>& x, const View<T>& y, const View<Integer>& index, Index base,
                       int threads = 0) {
  return detail::host::gather(detail::host::Exact{}, x, y, index, base, threads);
}

template <class T>
void exact_batched(const View<T>& x, const View<T>& y, Result<T>* result, int threads = 0) {
  detail::host::batched(detail::host::Exact{}, x, y, result, threads);
}

// The unrounded dot of one shard of real vectors, to be merged with the others and rounded once.
template <class T>
ExactSum<Result<T>> exact_partial(const View<T>& x, const View<T>& y, int threads = 0) {
  static_assert(!detail::kIsComplex<T>, "exact_partial takes real types");
  const auto unrounded = [](const detail::host::Terms<T>& terms, int allowed) {
    return detail::host::reduce<detail::host::FixedDot<T>>(terms, allowed).parts[0];
  };
  return detail::host::dot(unrounded, x, y, false, threads);
}

// The sum of the elements. Here and below, `Out` may be double where the usual result is float.
// With an `axis`, only that dimension is reduced, and the results are dense and row-major in the
// others.
template <class T, class Out = Result<T>>
Out sum(const View<T>& x, int threads = 0) {
  return detail::host::reduce_view<detail::Summand::value, detail::Rounding::plain, Out>(x,
                                                                                         threads);
}
template <class T, class Out>
void sum(const View<T>& x, int axis, Out* results, int threads = 0) {
  detail::host::reduce_axis<detail::Summand::value, detail::Rounding::plain>(x, axis, results,
                                                                             threads);
}

// The sum of the magnitudes, with |re| + |im| for a complex number.
template <class T, class Out = detail::RealOf<T>>
Out asum(const View<T>& x, int threads = 0) {
  return detail::host::reduce_view<detail::Summand::magnitude, detail::Rounding::plain, Out>(
      x, threads);
}
template <class T, class Out>
void asum(const View<T>& x, int axis, Out* results, int threads = 0) {
  detail::host::reduce_axis<detail::Summand::magnitude, detail::Rounding::plain>(x, axis, results,
                                                                                 threads);
}

// The Euclidean norm. It overflows or underflows only if the norm itself does.
template <class T, class Out = detail::RealOf<T>>
Out nrm2(const View<T>& x, int threads = 0) {
  return detail::host::reduce_view<detail::Summand::square, detail::Rounding::plain, Out>(x,
                                                                                          threads);
}
template <class T, class Out>
void nrm2(const View<T>& x, int axis, Out* results, int threads = 0) {
  detail::host::reduce_axis<detail::Summand::square, detail::Rounding::plain>(x, axis, results,
                                                                              threads);
}

// The same three, correctly rounded. exact_nrm2 rounds only the root.
template <class T, class Out = Result<T>>
Out exact_sum(const View<T>& x, int threads = 0) {
  return detail::host::reduce_view<detail::Summand::value, detail::Rounding::once, Out>(x, threads);
}
template <class T, class Out>
void exact_sum(const View<T>& x, int axis, Out* results, int threads = 0) {
  detail::host::reduce_axis<detail::Summand::value, detail::Rounding::once>(x, axis, results,
                                                                            threads);
}

template <class T, class Out = detail::RealOf<T>>
Out exact_asum(const View<T>& x, int threads = 0) {
  return detail::host::reduce_view<detail::Summand::magnitude, detail::Rounding::once, Out>(
      x, threads);
}
template <class T, class Out>
void exact_asum(const View<T>& x, int axis, Out* results, int threads = 0) {
  detail::host::reduce_axis<detail::Summand::magnitude, detail::Rounding::once>(x, axis, results,
                                                                                threads);
}

template <class T, class Out = detail::RealOf<T>>
Out exact_nrm2(const View<T>& x, int threads = 0) {
  return detail::host::reduce_view<detail::Summand::square, detail::Rounding::once, Out>(x,
                                                                                         threads);
}
template <class T, class Out>
void exact_nrm2(const View<T>& x, int axis, Out* results, int threads = 0) {
  detail::host::reduce_axis<detail::Summand::square, detail::Rounding::once>(x, axis, results,
                                                                             threads);
}

// Your own reduction. `Accumulator{}` stands for no elements, and takes add(element) and
// merge(other) in any order, without throwing. The result is what its finish() returns.
template <class Accumulator, class T>
detail::OutputOf<Accumulator> reduce(const View<T>& x, int threads = 0) {
  return detail::host::reduce_as_one_line(x, threads, detail::host::reduce_adapted<Accumulator, T>);
}
template <class Accumulator, class T>
void reduce(const View<T>& x, int axis, detail::OutputOf<Accumulator>* results, int threads = 0) {
  const detail::Lines<T> lines = detail::lines_along(x, axis);
  detail::host::reduce_lines(detail::host::AdaptedRule<Accumulator>{}, lines, lines, results,
                             threads, detail::host::reduce_adapted<Accumulator, T>);
}

// The sum of term(i) for i below `count`. A term is a number or a Product. `term` runs exactly once
// for each i, on several threads at a time. It may write to memory, and must not throw.
template <class Function>
auto sum_of(Index count, const Function& term, int threads = 0) {
  return detail::host::sum_of<detail::Rounding::plain>(count, term, term, threads);
}

// If the fast pass declines, again(i) is called, after every term has run. It must return what
// term(i) returned, and write nothing.
template <class Function, class Again>
auto exact_sum_of(Index count, const Function& term, const Again& again, int threads = 0) {
  return detail::host::sum_of<detail::Rounding::once>(count, term, again, threads);
}

}  // namespace dotbench::cpu
