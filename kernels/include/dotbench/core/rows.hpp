// Many dots of one length, each starting at its own place in x and in y: a batch, or the outputs of
// a matrix product.
#pragma once

#include <climits>
#include <cstdlib>

#include "dotbench/core/axis.hpp"
#include "dotbench/core/columns.hpp"
#include "dotbench/core/launch_plan.hpp"
#include "dotbench/core/merge_dimensions.hpp"
#include "dotbench/core/sources.hpp"

namespace dotbench::detail {

template <class T>
struct Rows {
  View<T> x, y;  // The first dot.
  Layout x_starts, y_starts;
  bool conjugate = false;  // Of x.
};

template <class T>
Rows<T> rows_along(const View<T>& x, const View<T>& y, int axis, bool conjugate = false) {
  const auto [of_x, of_y] = lines_along(x, y, axis);
  return {of_x.first, of_y.first, of_x.starts, of_y.starts, conjugate};
}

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

inline int grid_size(Index blocks) {
  if (blocks > INT_MAX) throw LayoutError("dimension 0 has more rows than one launch can take");
  return static_cast<int>(blocks);
}

template <class Source>
struct RowSources {
  Source first;
  Layout x_starts, y_starts;
  Index count;
  RowPlan plan;

  int blocks() const {
    return grid_size(divide_up(count, kBlockThreads / plan.team) * plan.splits);
  }
  // The threads that share the adding of a row's splits.
  int collectors() const { return plan.team; }

  // The same rows through a source that adapts this one.
  template <class Adapted>
  RowSources<Adapted> as() const {
    return {Adapted(first), x_starts, y_starts, count, plan};
  }

  DOTBENCH_HOST_DEVICE RowPlace place_of(int block, int thread) const {
    const int team_bits = log2_of(plan.team);
    const int tile = plan.splits == 1 ? block : block / plan.splits;
    return {Index{tile} * (kBlockThreads >> team_bits),
            thread >> team_bits,
            {thread & (plan.team - 1), plan.team, block - tile * plan.splits, plan.splits,
             kMostInFlight}};
  }

  DOTBENCH_HOST_DEVICE Source operator[](Index row) const {
    Source source = first;
    const Both<Index> start = starts_of(row, x_starts, y_starts);
    source.operands.x += start.x;
    source.operands.y += start.y;
    return source;
  }
};

// A thread's bundle, as one of its tile's, and its slice of those rows.
struct ColumnPlace {
  int tile;
  int lane;
  ThreadSlice slice;
};

// Interleaved rows. `loads` reads them a bundle at a time, and a Source reads one alone.
template <class Source, class Loads>
struct ColumnSources {
  Source first;
  Loads loads;
  ColumnPlan plan;

  Shape shape() const {
    return {grid_size(divide_up(loads.bundles, plan.across) * plan.splits),
            plan.across * plan.team};
  }
  // The threads that share the adding of a row's partial sums, and of its splits.
  DOTBENCH_HOST_DEVICE int collectors() const {
    return plan.is_wide() ? plan.team : plan.across * plan.team / kWarpSize;
  }

  template <class Adapted>
  ColumnSources<Adapted, Loads> as() const {
    return {Adapted(first), loads, plan};
  }

  DOTBENCH_HOST_DEVICE ColumnPlace place_of(int block, int thread) const {
    const int tile = plan.splits == 1 ? block : block / plan.splits;
    return {tile,
            thread & (plan.across - 1),
            {thread >> log2_of(plan.across), plan.team, block - tile * plan.splits, plan.splits,
             kMostInFlight}};
  }

  DOTBENCH_HOST_DEVICE Bundle bundle(int tile, int lane) const {
    return loads.bundle(Index{tile} * plan.across + lane);
  }

  DOTBENCH_HOST_DEVICE Source operator[](Index row) const {
    return RowSources<Source>{first, loads.x_starts, loads.y_starts, 0, {}}[row];
  }
};

// Calls `use(RowSources)` or `use(ColumnSources)` with the fastest source that suits every row.
// There must be a row.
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
    const Packs<T, kPair> first(rows.x, rows.y, rows.conjugate);
    // Eight lanes read a whole cache line together, and each element at the edges needs a lane. A
    // shared vector is in the cache, and takes loads that bring nothing from memory.
    const bool shared = kPair && (rows.x_starts.strides[0] == 0 || rows.y_starts.strides[0] == 0);
    const Index for_a_line = shared ? 1 : smaller<Index>(divide_up(first.packs, 2), 8);
    const Index steps =
        larger(divide_up(first.packs, kMostInFlight), larger<Index>(first.edges, for_a_line));
    const RowPlan plan = plan_rows(gpu, count, steps, false);
    return use(RowSources<Packs<T, kPair>>{first, rows.x_starts, rows.y_starts, count, plan});
  }
  const auto interleaved = [](const View<T>& row, const Layout& starts) {
    const Index across = std::abs(starts.strides[starts.rank - 1]);
    return across != 0 && across < std::abs(row.layout().strides[0]);
  };
  const int last = rows.x_starts.rank - 1;
  const auto in_columns = [&](const View<T>& row, const Layout& starts) {
    return row.layout().rank == 1 && starts.shape[last] > 1 && interleaved(row, starts);
  };
  const auto use_columns = [&](const auto& loads) -> decltype(auto) {
    const ColumnPlan plan =
        plan_columns(gpu, loads.bundles, loads.kWidth, divide_up(rows.x.size(), kMostInFlight));
    return use(
        ColumnSources<Strided<T, kPair>, std::decay_t<decltype(loads)>>{loads.first, loads, plan});
  };
  const bool x_in_columns = in_columns(rows.x, rows.x_starts);
  if (x_in_columns && (!kPair || rows.y_starts.strides[last] == 0)) {
    return use_columns(
        Columns<T, kPair>(rows.x, rows.y, rows.x_starts, rows.y_starts, rows.conjugate));
  }
  if constexpr (kPair) {
    const bool y_in_columns = in_columns(rows.y, rows.y_starts);
    if (y_in_columns && rows.x_starts.strides[last] == 0 && !rows.conjugate) {
      return use_columns(Columns<T>(rows.y, rows.x, rows.y_starts, rows.x_starts, false));
    }
    // So many rows keep the memory busy with a thread each, which needs fewer registers.
    const bool are_enough = sizeof(T) >= 4 && rows.x.size() >= Tiles<T>::kDepth &&
                            2 * count >= Index{kMaxThreads} * gpu.multiprocessors;
    if (x_in_columns && y_in_columns && !are_enough) {
      return use_columns(
          Columns<T, true, true>(rows.x, rows.y, rows.x_starts, rows.y_starts, rows.conjugate));
    }
  }
  const RowPlan plan =
      plan_rows(gpu, count, divide_up(rows.x.size(), Tiles<T, kPair>::kDepth),
                interleaved(rows.x, rows.x_starts) || interleaved(rows.y, rows.y_starts));
  const Tiles<T, kPair> first(rows.x, rows.y, rows.conjugate, smaller(plan.team, kWarpSize));
  return use(RowSources<Tiles<T, kPair>>{first, rows.x_starts, rows.y_starts, count, plan});
}

}  // namespace dotbench::detail
