// Many dots of one length: those along an axis of two views, and the outputs of a matrix product.
#pragma once

#include <type_traits>

#include "dotbench/cpu/lines.hpp"
#include "dotbench/cpu/tuned.hpp"

namespace dotbench::detail::host {

// The method is Tuned or Exact.
template <class Method, class T>
void dots_of_lines(const Method& method, const Lines<T>& x, const Lines<T>& y, bool conjugate,
                   Result<T>* result, int threads) {
  using Total =
      std::conditional_t<std::is_same_v<Method, Exact>, ProvenDot<Result<T>>, PlainDot<Result<T>>>;
  if constexpr (kIsComplex<T>) {
    const auto alone = [&](Terms<T> terms, int allowed) {
      terms.conjugate = true;
      return method(terms, allowed);
    };
    if (conjugate) return reduce_lines(PairRule<Total, true>{}, x, y, result, threads, alone);
  }
  reduce_lines(PairRule<Total>{}, x, y, result, threads, method);
}

template <class Method, class T>
void dots_along(const Method& method, const View<T>& x, const View<T>& y, int axis, bool conjugate,
                Result<T>* result, int threads) {
  const auto lines = lines_along(x, y, axis);
  dots_of_lines(method, lines.first, lines.second, conjugate, result, threads);
}

template <class Method, class T>
void batched(const Method& method, const View<T>& x, const View<T>& y, Result<T>* result,
             int threads) {
  check_batched(x.layout(), y.layout());
  dots_along(method, x, y, 1, false, result, threads);
}

template <class Method, class T>
void gemm(const Method& method, const View<T>& x, const View<T>& y, Result<T>* result,
          int threads) {
  check_gemm(x.layout(), y.layout());
  Lines<T> rows = split_at(x, 1);
  Lines<T> columns = split_at(y, 0);
  const Index height = rows.starts.size();
  const Index width = columns.starts.size();
  rows.starts = {2, {height, width}, {rows.starts.strides[0], 0}};
  columns.starts = {2, {height, width}, {0, columns.starts.strides[0]}};
  dots_of_lines(method, rows, columns, false, result, threads);
}

}  // namespace dotbench::detail::host
