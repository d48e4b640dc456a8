// A view as the vectors that run along one of its dimensions.
#pragma once

#include <string>
#include <utility>

#include "dotbench/core/merge_dimensions.hpp"

namespace dotbench::detail {

template <class T>
struct Lines {
  View<T> first;  // Turned to walk up through memory.
  Layout starts;  // The other dimensions, in their order.
};

template <class T>
Lines<T> lines_along(const View<T>& x, int axis) {
  const Layout& layout = x.layout();
  if (axis < 0 || axis >= layout.rank) {
    throw LayoutError("x has no " + dimension_name(axis) +
                      " to reduce: the axis must be from 0 to " + std::to_string(layout.rank - 1));
  }
  Layout starts{larger(layout.rank - 1, 1), {1}, {0}};
  for (int d = 0; d < layout.rank - 1; ++d) {
    starts.shape[d] = layout.shape[d < axis ? d : d + 1];
    starts.strides[d] = layout.strides[d < axis ? d : d + 1];
  }
  const View<T> line(x.data(), layout.shape[axis], layout.strides[axis]);
  // An empty view may have any address and strides, so nothing is added to its address.
  if (x.size() == 0) return {{x.data(), line.size()}, Layout{1, {starts.size()}, {0}}};
  return {merge_dimensions(line, line).first, starts};
}

// Of two views of one shape, whose lines are turned together or not at all.
template <class T>
std::pair<Lines<T>, Lines<T>> lines_along(const View<T>& x, const View<T>& y, int axis) {
  check_dot(x.layout(), y.layout());
  std::pair both{lines_along(x, axis), lines_along(y, axis)};
  if (x.size() == 0) return both;
  const auto line_of = [axis](const View<T>& view) {
    return View<T>(view.data(), view.layout().shape[axis], view.layout().strides[axis]);
  };
  const auto turned = merge_dimensions(line_of(x), line_of(y));
  both.first.first = turned.first;
  both.second.first = turned.second;
  return both;
}

}  // namespace dotbench::detail
