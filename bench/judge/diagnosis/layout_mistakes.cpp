// The right arithmetic on the wrong elements.
#include <fmt/format.h>

#include <algorithm>

#include "inputs/input.hpp"
#include "judge/diagnosis/mistakes.hpp"
#include "model/problem.hpp"

namespace dotbench::bench::diagnosis {
namespace {

constexpr const char* kStoredByColumns =
    ", by a program that stores by columns what the text shows by rows";

// Changes how an operand is read, or returns false where it makes no sense.
using Misreading = std::function<bool(Array&)>;

Index lowest_offset(const Array& array) {
  const Layout& layout = array.layout;
  return array.offset + std::min<Index>(0, (layout.shape[0] - 1) * layout.strides[0]);
}

bool is_inside(const Array& array) {
  try {
    detail::require_inside(array.layout, array.offset, array.capacity);
  } catch (const LayoutError&) {
    return false;
  }
  return true;
}

Shape shape_of(const Layout& layout) { return {layout.shape, layout.shape + layout.rank}; }

Order order_of(const Layout& layout) {
  return layout.strides[0] < layout.strides[layout.rank - 1] ? Order::col : Order::row;
}

bool same_strides(const Layout& a, const Layout& b) {
  for (int d = 0; d < a.rank; ++d) {
    if (a.shape[d] > 1 && a.strides[d] != b.strides[d]) return false;
  }
  return true;
}

bool is_dense(const Layout& layout) {
  return same_strides(layout, dense_layout(shape_of(layout), Order::row)) ||
         same_strides(layout, dense_layout(shape_of(layout), Order::col));
}

// Calls `see(problem, which)` with both operands misread, and with each alone.
template <class See>
void for_each_misreading(const Problem& right, const Misreading& misread, See&& see) {
  Problem both = right;
  const bool x = misread(both.x) && is_inside(both.x);
  const bool y = operation(right.op).reads_y && misread(both.y) && is_inside(both.y);
  if (x && y) see(both, "x and y");
  Problem one = right;
  one.x = both.x;
  if (x) see(one, "x");
  one.x = right.x;
  one.y = both.y;
  if (y) see(one, "y");
}

// `detail` has a place for the operands' names.
std::optional<Fit> fit_misreading(const Comparison& comparison, const char* detail,
                                  const Misreading& misread) {
  std::optional<Fit> best;
  const auto try_storage = [&](const Problem& right, const char* remark) {
    for_each_misreading(right, misread, [&](const Problem& wrong, const char* which) {
      const std::string text = fmt::format(fmt::runtime(detail), which) + remark;
      keep_better(best, comparison.fit(Computation(wrong), text));
    });
  };
  try_storage(comparison.problem(), "");
  if (const auto& other = comparison.answer.stored_by_columns)
    try_storage(*other, kStoredByColumns);
  return best;
}

std::optional<Fit> view_as_contiguous(const Comparison& comparison) {
  const Problem& problem = comparison.problem();
  const bool one_result =
      extent_of(problem).outputs == 1 && !operation(problem.op).result_columns(problem);
  const bool alone = !operation(problem.op).reads_y;
  const bool has_gaps = !is_dense(problem.x.layout) || (!alone && !is_dense(problem.y.layout));
  std::optional<Fit> best;
  for (const bool from_the_start : {false, true}) {
    const auto flatten = [&](Array& array) {
      if (array.layout.rank == 1 || !has_gaps) return false;
      if (is_dense(array.layout) && !one_result) return false;
      array.layout =
          dense_layout(shape_of(array.layout), one_result ? Order::row : order_of(array.layout));
      if (from_the_start) array.offset = 0;
      return true;
    };
    keep_better(best,
                fit_misreading(comparison,
                               from_the_start ? "the view of {} was read as if it were contiguous, "
                                                "from the start of the buffer"
                                              : "the view of {} was read as if it were contiguous",
                               flatten));
  }
  return best;
}

std::optional<Fit> ignored_stride(const Comparison& comparison) {
  const auto step_forward = [](bool by_one) {
    return [by_one](Array& array) {
      Index& stride = array.layout.strides[0];
      if (array.layout.rank != 1 || stride == 1 || (!by_one && stride >= -1)) return false;
      array.offset = lowest_offset(array);
      stride = by_one ? 1 : -stride;
      return true;
    };
  };
  std::optional<Fit> best =
      fit_misreading(comparison, "neighbouring elements of {} were read", step_forward(true));
  keep_better(best, fit_misreading(comparison, "the sign of the increment of {} was ignored",
                                   step_forward(false)));
  return best;
}

std::optional<Fit> ignored_offset(const Comparison& comparison) {
  return fit_misreading(comparison, "reading {} began at the start of the buffer",
                        [](Array& array) {
                          const Index lowest = lowest_offset(array);
                          array.offset -= lowest;
                          return lowest != 0;
                        });
}

bool flip_order(Array& array) {
  Layout& layout = array.layout;
  if (layout.rank < 2 || layout.strides[0] == 0) return false;
  if (is_dense(layout)) {
    layout =
        dense_layout(shape_of(layout), order_of(layout) == Order::row ? Order::col : Order::row);
  } else {
    std::reverse(layout.strides, layout.strides + layout.rank);
  }
  return true;
}

// Tries a result that was stored by columns and shown by rows, and the opposite.
std::optional<Fit> fit_reordered(const Comparison& comparison, const Problem& problem,
                                 const std::string& detail) {
  if (!operation(problem.op).result_columns(problem)) return std::nullopt;
  const Index outputs = extent_of(problem).outputs;
  std::optional<Fit> best;
  for (const Index rows : {problem.x.layout.shape[0], problem.y.layout.shape[1]}) {
    Computation wrong(problem);
    for (Index place = 0; place < outputs; ++place) {
      wrong.shown_outputs.push_back(place % rows * (outputs / rows) + place / rows);
    }
    keep_better(best, comparison.fit(wrong, detail));
  }
  return best;
}

std::optional<Fit> fit_other_order(const Comparison& comparison, const Problem& right) {
  std::optional<Fit> best;
  for_each_misreading(right, flip_order, [&](const Problem& wrong, const std::string& which) {
    const bool by_rows = order_of((which == "y" ? right.y : right.x).layout) == Order::row;
    const bool mixed = which == "x and y" && order_of(right.x.layout) != order_of(right.y.layout);
    const std::string detail =
        mixed ? "x and y were each read in the other's order"
              : fmt::format("the {}-major data of {} was read as {}-major",
                            by_rows ? "row" : "column", which, by_rows ? "column" : "row");
    keep_better(best, comparison.fit(Computation(wrong), detail));
    if (best) return;
    best =
        fit_reordered(comparison, wrong, detail + ", and the result is listed in the other order");
  });
  return best;
}

std::optional<Fit> wrong_matrix_order(const Comparison& comparison) {
  std::optional<Fit> fit = fit_other_order(comparison, comparison.problem());
  if (fit || !comparison.answer.stored_by_columns) return fit;
  fit = fit_other_order(comparison, *comparison.answer.stored_by_columns);
  if (fit) fit->detail += kStoredByColumns;
  return fit;
}

std::optional<Fit> wrong_result_order(const Comparison& comparison) {
  return fit_reordered(comparison, comparison.problem(),
                       "the product is right, but its rows and columns were exchanged when it was "
                       "stored or read");
}

}  // namespace

const Mistake kLengthPastTheView = {
    "length_past_view", kChanceForOneOutcome, nullptr,
    "n counts the elements that are visited, not those that are stored: pass (length - 1) / "
    "|increment| + 1."};

const Mistake kWrongIndexBase = {
    "wrong_index_base", kChanceForOneOutcome, nullptr,
    "BLAS, cuBLAS's iamax and iamin, and Fortran count from 1. C and NumPy count from 0."};

std::vector<Mistake> layout_mistakes() {
  return {
      {"view_as_contiguous", kChanceForOneOutcome, view_as_contiguous,
       "No single increment describes this view. Pack it first, or use a call that takes a stride "
       "for each dimension."},
      {"ignored_stride", kChanceForOneOutcome, ignored_stride,
       "Element i is x[i * incx], and with a negative increment x[(i + 1 - n) * incx]."},
      {"ignored_offset", kChanceForOneOutcome, ignored_offset,
       "Pass a pointer to the first element of the view, not of the buffer."},
      {"wrong_matrix_order", kChanceForOneOutcome, wrong_matrix_order,
       "cuBLAS and Fortran are column-major; C and NumPy are row-major. For row-major C = A B in a "
       "column-major call, pass B first and A second."},
      {"wrong_result_order", kChanceForOneOutcome, wrong_result_order,
       "Entry (i, j) of a column-major result is c[i + j * ldc]; of a row-major one, c[i * ldc + "
       "j]."},
  };
}

}  // namespace dotbench::bench::diagnosis
