// Scatters, segmented sums and sparse products on the CPU, over float, double, Half and BFloat16.
//
// x is a vector, or a matrix whose rows are the terms. The results are then dense rows too, and
// share no memory with an input. An index out of range, or starts that are not sorted, throw
// LayoutError before any result is written.
#pragma once

#include "dotbench/ragged/host.hpp"

namespace dotbench::cpu {

// Adds x[i], or x[i] * y[i], to results[index[i] - base], from zero.
template <class T, class I>
void scatter_add(const View<T>& x, const View<I>& index, Index base, Result<T>* results,
                 Index outputs, int threads = 0) {
  detail::ragged::run_on_host(detail::ragged::scatter_of<T>(x, nullptr, index, base, outputs),
                              false, results, threads);
}
template <class T, class I>
void scatter_add(const View<T>& x, const View<T>& y, const View<I>& index, Index base,
                 Result<T>* results, Index outputs, int threads = 0) {
  detail::ragged::run_on_host(detail::ragged::scatter_of<T>(x, &y, index, base, outputs), false,
                              results, threads);
}

// Result j is the sum, or the dot, of the terms from starts[j] - base up to starts[j + 1] - base.
template <class T, class I>
void segment_sum(const View<T>& x, const View<I>& starts, Index base, Result<T>* results,
                 int threads = 0) {
  detail::ragged::run_on_host(detail::ragged::segments_of<T>(x, nullptr, starts, base), false,
                              results, threads);
}
template <class T, class I>
void segment_sum(const View<T>& x, const View<T>& y, const View<I>& starts, Index base,
                 Result<T>* results, int threads = 0) {
  detail::ragged::run_on_host(detail::ragged::segments_of<T>(x, &y, starts, base), false, results,
                              threads);
}

// The sparse matrix times x.
template <class T, class I>
void spmv(const CsrMatrix<T, I>& matrix, const View<T>& x, Result<T>* results, int threads = 0) {
  detail::ragged::run_on_host(detail::ragged::product_of(matrix, x), false, results, threads);
}

// The same three, with each result the exact sum rounded once. Their bits do not depend on the
// order of the terms, or on the device.
template <class T, class I>
void exact_scatter_add(const View<T>& x, const View<I>& index, Index base, Result<T>* results,
                       Index outputs, int threads = 0) {
  detail::ragged::run_on_host(detail::ragged::scatter_of<T>(x, nullptr, index, base, outputs), true,
                              results, threads);
}
template <class T, class I>
void exact_scatter_add(const View<T>& x, const View<T>& y, const View<I>& index, Index base,
                       Result<T>* results, Index outputs, int threads = 0) {
  detail::ragged::run_on_host(detail::ragged::scatter_of<T>(x, &y, index, base, outputs), true,
                              results, threads);
}

template <class T, class I>
void exact_segment_sum(const View<T>& x, const View<I>& starts, Index base, Result<T>* results,
                       int threads = 0) {
  detail::ragged::run_on_host(detail::ragged::segments_of<T>(x, nullptr, starts, base), true,
                              results, threads);
}
template <class T, class I>
void exact_segment_sum(const View<T>& x, const View<T>& y, const View<I>& starts, Index base,
                       Result<T>* results, int threads = 0) {
  detail::ragged::run_on_host(detail::ragged::segments_of<T>(x, &y, starts, base), true, results,
                              threads);
}

template <class T, class I>
void exact_spmv(const CsrMatrix<T, I>& matrix, const View<T>& x, Result<T>* results,
                int threads = 0) {
  detail::ragged::run_on_host(detail::ragged::product_of(matrix, x), true, results, threads);
}

}  // namespace dotbench::cpu
