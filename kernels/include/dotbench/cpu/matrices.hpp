// Many dots of one length: those of two matrices' rows, and the outputs of a matrix product.
#pragma once

#include <type_traits>

#include "dotbench/cpu/lines.hpp"
#include "dotbench/cpu/tuned.hpp"

namespace dotbench::detail::host {

// The method is Tuned or Exact.
template <class Method, class T>
void dots_of_lines(const Method& method, const Lines<T>& x, const Lines<T>& y, Result<T>* result,
                   int threads) {
  using Total =
      std::conditional_t<std::is_same_v<Method, Exact>, ProvenDot<Result<T>>, PlainDot<Result<T>>>;
  reduce_lines(PairRule<Total>{}, x, y, result, threads, method);
}

template <class Method, class T>
void batched(const Method& method, const View<T>& x, const View<T>& y, Result<T>* result,
             int threads) {
  check_batched(x.layout(), y.layout());
  const auto rows = lines_along(x, y, 1);
  dots_of_lines(method, rows.first, rows.second, result, threads);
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
  dots_of_lines(method, rows, columns, result, threads);
}

}  // namespace dotbench::detail::host
