// Each operation as the terms that it hands to a `method`, such as Tuned or Exact, which is called
// as method(terms, threads).
#pragma once

#include <cstdint>
#include <type_traits>

#include "dotbench/core/merge_dimensions.hpp"
#include "dotbench/cpu/lanes.hpp"

namespace dotbench::detail::host {

template <class Method, class T>
using ResultOf = std::invoke_result_t<const Method&, const Terms<T>&, int>;

template <class Method, class T>
ResultOf<Method, T> dot(const Method& method, const View<T>& x, const View<T>& y, bool conjugate,
                        int threads) {
  const auto add = [&](const View<T>& left, const View<T>& right) {
    const ViewLoader<T> load_x(left);
    const ViewLoader<T> load_y(right);
    return method(Terms<T>{load_x, &load_y, left.size(), conjugate}, threads);
  };
  check_dot(x.layout(), y.layout());
  if (x.layout().rank == 1 && x.layout().strides[0] > 0) return add(x, y);  // Nothing to merge.
  const auto merged = merge_dimensions(x, y);
  return add(merged.first, merged.second);
}

template <class Method, class T, class Integer>
ResultOf<Method, T> gather(const Method& method, const View<T>& x, const View<T>& y,
                           const View<Integer>& index, Index base, int threads) {
  static_assert(std::is_same_v<Integer, std::int32_t> || std::is_same_v<Integer, std::int64_t>,
                "indices are std::int32_t or std::int64_t");
  check_gather(x.layout(), y.layout(), index.layout(), base);
  const ViewLoader<T> load_x(x);
  const GatherLoader<T, Integer> load_y(y, index, base);
  const auto result = method(Terms<T>{load_x, &load_y, x.size()}, threads);
  load_y.throw_if_out_of_range();
  return result;
}

// One matrix's share of a grid of dots: where the vector of each row and column starts.
template <class T>
struct GridOperand {
  const T* first;
  Index row_step;
  Index column_step;
  Layout vector;

  ViewLoader<T> at(Index row, Index column) const {
    return {vector.shape[0] == 0 ? first : first + row * row_step + column * column_step, vector};
  }
};

// Calls `work(row, threads)` for rows of `size` terms. Threads share the rows when there are enough
// of them, and otherwise each row in turn.
template <class T, class Work>
void for_each_row(Index rows, Index size, int allowed_threads, const Work& work) {
  const Team team = team_for(allowed_threads, 2.0 * sizeof(T) * size * rows);
  const bool share_rows = rows >= 4 * team.threads || size <= chunk_size<T>(size);
  const int threads = share_rows ? 1 : team.threads;
  parallel_for(rows, share_rows ? team : Team{},
               [work, threads](Index row) { work(row, threads); });
}

template <class Method, class T>
void grid_of_dots(const Method& method, const GridOperand<T>& x, const GridOperand<T>& y,
                  Index rows, Index columns, Result<T>* result, int allowed_threads) {
  const Index size = x.vector.shape[0];
  for_each_row<T>(rows * columns, size, allowed_threads, [&](Index i, int threads) {
    const Index row = columns == 1 ? i : i / columns;
    const ViewLoader<T> load_x = x.at(row, i - row * columns);
    const ViewLoader<T> load_y = y.at(row, i - row * columns);
    result[i] = method(Terms<T>{load_x, &load_y, size}, threads);
  });
}

template <class T>
GridOperand<T> rows_of(const View<T>& matrix) {
  const Layout& layout = matrix.layout();
  return {matrix.data(), layout.strides[0], 0, {1, {layout.shape[1]}, {layout.strides[1]}}};
}

template <class T>
GridOperand<T> columns_of(const View<T>& matrix) {
  const Layout& layout = matrix.layout();
  return {matrix.data(), 0, layout.strides[1], {1, {layout.shape[0]}, {layout.strides[0]}}};
}

template <class Method, class T>
void batched(const Method& method, const View<T>& x, const View<T>& y, Result<T>* result,
             int threads) {
  check_batched(x.layout(), y.layout());
  grid_of_dots(method, rows_of(x), rows_of(y), x.layout().shape[0], 1, result, threads);
}

template <class Method, class T>
void gemm(const Method& method, const View<T>& x, const View<T>& y, Result<T>* result,
          int threads) {
  check_gemm(x.layout(), y.layout());
  grid_of_dots(method, rows_of(x), columns_of(y), x.layout().shape[0], y.layout().shape[1], result,
               threads);
}

template <bool kLargest, class T>
Index extreme(const View<T>& x, int threads) {
  require_rank("x", x.layout(), 1);
  if (x.size() == 0) return 0;
  const ViewLoader<T> load_x(x);
  Index position = 0;
  reduce<Extreme<T, kLargest>>(Terms<T>{load_x, nullptr, x.size()}, threads).finish(position);
  return position;
}

}  // namespace dotbench::detail::host
