// Dot products on the CPU, over views of float, double, Half, BFloat16 and Complex.
//
// `threads` is the most OpenMP threads that a call may use, 0 for OpenMP's default. The result has
// the same bits for any number of them. Shapes that do not suit a call throw LayoutError.
#pragma once

#include "dotbench/cpu/exact.hpp"
#include "dotbench/cpu/operations.hpp"
#include "dotbench/cpu/tuned.hpp"

namespace dotbench::cpu {

// The sum of x[i] * y[i] over two views of one shape.
template <class T>
Result<T> dot(const View<T>& x, const View<T>& y, int threads = 0) {
  return detail::host::dot(detail::host::Tuned{}, x, y, false, threads);
}

// The same with x conjugated.
template <class T>
Result<T> dotc(const View<T>& x, const View<T>& y, int threads = 0) {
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

}  // namespace dotbench::cpu
