// Many dots of one length, each starting at its own place in x and in y: a batch, or the outputs of
// a matrix product.
#pragma once

#include <climits>
#include <cstdlib>

#include "dotbench/core/launch_plan.hpp"
#include "dotbench/core/merge_dimensions.hpp"
#include "dotbench/core/sources.hpp"

namespace dotbench::detail {

template <class T>
struct Rows {
  View<T> x, y;  // The first dot.
  Layout x_starts, y_starts;
};

template <class T>
View<T> line_of(const View<T>& matrix, int dimension) {
  return {matrix.data(), matrix.layout().shape[dimension], matrix.layout().strides[dimension]};
}

template <class T>
Rows<T> batch_rows(const View<T>& x, const View<T>& y) {
  check_batched(x.layout(), y.layout());
  const auto [x_row, y_row] = merge_dimensions(line_of(x, 1), line_of(y, 1));
  return {x_row, y_row, line_of(x, 0).layout(), line_of(y, 0).layout()};
}

template <class T>
Rows<T> product_rows(const View<T>& x, const View<T>& y) {
  check_gemm(x.layout(), y.layout());
  const auto outputs = {x.layout().shape[0], y.layout().shape[1]};
  return {line_of(x, 1), line_of(y, 0), make_layout(outputs, {x.layout().strides[0], 0}),
          make_layout(outputs, {0, y.layout().strides[1]})};
}

// The row that a thread works on, as one of its block's, and its slice there.
struct RowPlace {
  Index first_row;
  int local_row;
  ThreadSlice slice;

  DOTBENCH_HOST_DEVICE Index row() const { return first_row + local_row; }
};

template <class Source>
struct RowSources {
  Source first;
  Layout x_starts, y_starts;
  Index count;
  RowPlan plan;

  int blocks() const {
    const Index blocks = divide_up(count, kBlockThreads / plan.team) * plan.splits;
    if (blocks > INT_MAX) throw LayoutError("dimension 0 has more rows than one launch can take");
    return static_cast<int>(blocks);
  }

  DOTBENCH_HOST_DEVICE RowPlace place_of(int block, int thread) const {
    return {Index{block / plan.splits} * (kBlockThreads / plan.team),
            thread / plan.team,
            {thread % plan.team, plan.team, block % plan.splits, plan.splits, kMostInFlight}};
  }

  DOTBENCH_HOST_DEVICE Source operator[](Index row) const {
    Source source = first;
    source.operands.x += x_starts.offset_of(row);
    source.operands.y += y_starts.offset_of(row);
    return source;
  }
};

// Calls `use(RowSources)` with the fastest source that suits every row. There must be a row.
template <bool kPair = true, class T, class Use>
decltype(auto) with_row_sources(const Rows<T>& rows, const GpuTraits& gpu, Use&& use) {
  const Index count = rows.x_starts.size();
  const auto aligned_alike = [](const Layout& starts) {
    for (int d = 0; d < starts.rank; ++d) {
      if (starts.shape[d] > 1 && starts.strides[d] % Packs<T, kPair>::kWidth != 0) return false;
    }
    return true;
  };
  if (Packs<T, kPair>::suits(rows.x, rows.y) && aligned_alike(rows.x_starts) &&
      aligned_alike(rows.y_starts)) {
    const Packs<T, kPair> first(rows.x, rows.y, false);
    // Eight lanes read a whole cache line together, and each element at the edges needs a lane.
    const Index lanes = larger<Index>(first.edges, smaller<Index>(divide_up(first.packs, 2), 8));
    const Index steps = larger(divide_up(first.packs, kMostInFlight), lanes);
    const RowPlan plan = plan_rows(gpu, count, steps, false);
    return use(RowSources<Packs<T, kPair>>{first, rows.x_starts, rows.y_starts, count, plan});
  }
  const auto interleaved = [](const View<T>& row, const Layout& starts) {
    const Index across = std::abs(starts.strides[starts.rank - 1]);
    return across != 0 && across < std::abs(row.layout().strides[0]);
  };
  const RowPlan plan =
      plan_rows(gpu, count, divide_up(rows.x.size(), Tiles<T, kPair>::kDepth),
                interleaved(rows.x, rows.x_starts) || interleaved(rows.y, rows.y_starts));
  const Tiles<T, kPair> first(rows.x, rows.y, false, smaller(plan.team, kWarpSize));
  return use(RowSources<Tiles<T, kPair>>{first, rows.x_starts, rows.y_starts, count, plan});
}

}  // namespace dotbench::detail
