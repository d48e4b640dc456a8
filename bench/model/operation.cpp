#include "model/operation.hpp"

#include <algorithm>
#include <array>

#include "model/problem.hpp"
#include "support/text.hpp"

namespace dotbench::bench {
namespace {

Extent one_sum(const Problem& problem) { return {1, problem.x.layout.size()}; }
Extent rows(const Problem& problem) {
  return {problem.x.layout.shape[0], problem.x.layout.shape[1]};
}
Extent rows_by_columns(const Problem& problem) {
  return {problem.x.layout.shape[0] * problem.y.layout.shape[1], problem.x.layout.shape[1]};
}

Extent lines(const Problem& problem) {
  if (!problem.axis) return one_sum(problem);
  const Layout& x = problem.x.layout;
  Extent extent{1, x.shape[*problem.axis]};
  for (int d = 0; d < x.rank; ++d) extent.outputs *= d == *problem.axis ? 1 : x.shape[d];
  return extent;
}

TermPositions same_position(const Problem& /*problem*/, Index /*output*/, Index k) {
  return {k, k};
}

TermPositions along_row(const Problem& problem, Index row, Index k) {
  const Index position = row * problem.x.layout.shape[1] + k;
  return {position, position};
}

TermPositions along_axis(const Problem& problem, Index output, Index k) {
  if (!problem.axis) return {k, k};
  const Layout& x = problem.x.layout;
  Index inner = 1;
  for (int d = *problem.axis + 1; d < x.rank; ++d) inner *= x.shape[d];
  const Index position = (output / inner * x.shape[*problem.axis] + k) * inner + output % inner;
  return {position, position};
}

TermPositions through_index(const Problem& problem, Index /*output*/, Index k) {
  const IndexArray& index = problem.index;
  if (index.data) return {k, (*index.data)[static_cast<std::size_t>(k)] - index.base};
  return {k, index_generator(problem).value(k)};
}

TermPositions row_and_column(const Problem& problem, Index output, Index k) {
  const Index columns = problem.y.layout.shape[1];
  return {output / columns * problem.x.layout.shape[1] + k, k * columns + output % columns};
}

void check_dot(const Problem& problem) { detail::check_dot(problem.x.layout, problem.y.layout); }
void check_batched(const Problem& problem) {
  detail::check_batched(problem.x.layout, problem.y.layout);
}
void check_vector(const Problem& problem) { detail::require_rank("x", problem.x.layout, 1); }

void check_axis(const Problem& problem) {
  Layout x = problem.x.layout;
  if (!problem.axis) return;
  if (*problem.axis < 0 || *problem.axis >= x.rank) {
    throw LayoutError("the axis is " + std::to_string(*problem.axis) + ", but x has the shape " +
                      format_shape(x) + ", whose dimensions count from 0 to " +
                      std::to_string(x.rank - 1));
  }
  x.shape[*problem.axis] = 1;  // Empty sums can be too many to count.
  detail::make_layout(Shape(x.shape, x.shape + x.rank), Shape(x.rank, 0));
}

void check_gemm(const Problem& problem) {
  const Layout& x = problem.x.layout;
  const Layout& y = problem.y.layout;
  detail::check_gemm(x, y);
  detail::make_layout({x.shape[0], x.shape[1], y.shape[1]}, {0, 0, 0});  // Too many terms to count?
}

void check_gather(const Problem& problem) {
  const IndexArray& index = problem.index;
  const Index count = index.data ? static_cast<Index>(index.data->size()) : problem.x.layout.size();
  detail::check_gather(problem.x.layout, problem.y.layout, Layout{1, {count}, {1}}, index.base);
  const Index table_size = problem.y.layout.size();
  if (index.bits == 32 && table_size - 1 + index.base > INT32_MAX) {
    throw LayoutError("y has " + format_size(table_size) +
                      " elements, too many for 32-bit indices");
  }
  if (!index.data) {
    const Index needed = index.order == IndexOrder::ascending ? count : std::min<Index>(count, 1);
    if (table_size < needed) throw LayoutError("y is too short for the indices");
    return;
  }
  for (Index k = 0; k < count; ++k) {
    const Index value = (*index.data)[static_cast<std::size_t>(k)];
    if (value >= index.base && value - index.base < table_size) continue;
    throw LayoutError("entry " + std::to_string(k + 1) + " of the index is " +
                      std::to_string(value) + ", outside the " + std::to_string(table_size) +
                      " elements of y with base " + std::to_string(index.base));
  }
}

// In the order of Op.
// clang-format off
constexpr std::array<Operation, std::size(kAllOps)> kOperations = {{
  {"dot",     Reduction::sum,      Summand::product,   Pairing::positions, false, check_dot,     one_sum,         same_position},
  {"dotc",    Reduction::sum,      Summand::product,   Pairing::positions, true,  check_dot,     one_sum,         same_position},
  {"gather",  Reduction::sum,      Summand::product,   Pairing::indices,   false, check_gather,  one_sum,         through_index},
  {"batched", Reduction::sum,      Summand::product,   Pairing::rows,      false, check_batched, rows,            along_row},
  {"iamax",   Reduction::largest,  Summand::magnitude, Pairing::none,      false, check_vector,  one_sum,         same_position},
  {"iamin",   Reduction::smallest, Summand::magnitude, Pairing::none,      false, check_vector,  one_sum,         same_position},
  {"gemm",    Reduction::sum,      Summand::product,   Pairing::matrices,  false, check_gemm,    rows_by_columns, row_and_column},
  {"sum",     Reduction::sum,      Summand::value,     Pairing::none,      false, check_axis,    lines,           along_axis},
  {"asum",    Reduction::sum,      Summand::magnitude, Pairing::none,      false, check_axis,    lines,           along_axis},
  {"nrm2",    Reduction::sum,      Summand::square,    Pairing::none,      false, check_axis,    lines,           along_axis},
}};
// clang-format on

}  // namespace

const Operation& operation(Op op) { return kOperations.at(static_cast<std::size_t>(op)); }

}  // namespace dotbench::bench
