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

// An `axis` that stands for each dimension d whose bit d is set. A line is then a view of those.
inline constexpr int kSeveralAxes = 1 << 30;
constexpr int several_axes(unsigned bits) { return kSeveralAxes | static_cast<int>(bits); }

// Without the turn.
template <class T>
Lines<T> split_at(const View<T>& x, int axis) {
  const Layout& layout = x.layout();
  const bool several = axis > kSeveralAxes && axis < several_axes(1U << layout.rank);
  if (!several && (axis < 0 || axis >= layout.rank)) {
    throw LayoutError("x has no " + dimension_name(axis) +
                      " to reduce: the axis must be from 0 to " + std::to_string(layout.rank - 1));
  }
  Layout line{0, {}, {}};
  Layout starts{0, {1}, {0}};
  for (int d = 0; d < layout.rank; ++d) {
    Layout& part = (several ? (axis >> d & 1) != 0 : d == axis) ? line : starts;
    part.shape[part.rank] = layout.shape[d];
    part.strides[part.rank++] = layout.strides[d];
  }
  starts.rank = larger(starts.rank, 1);
  // An empty view may have any address and strides, so nothing is added to its address.
  if (x.size() == 0) return {{x.data(), line.size()}, Layout{1, {starts.size()}, {0}}};
  return {{x.data(), line}, starts};
}

// Of two views of one shape, whose lines are turned together or not at all.
template <class T>
std::pair<Lines<T>, Lines<T>> lines_along(const View<T>& x, const View<T>& y, int axis) {
  check_dot(x.layout(), y.layout());
  const Lines<T> of_x = split_at(x, axis);
  const Lines<T> of_y = split_at(y, axis);
  const auto turned = merge_dimensions(of_x.first, of_y.first);
  return {{turned.first, of_x.starts}, {turned.second, of_y.starts}};
}

template <class T>
Lines<T> lines_along(const View<T>& x, int axis) {
  const Lines<T> lines = split_at(x, axis);
  return {merge_dimensions(lines.first, lines.first).first, lines.starts};
}

}  // namespace dotbench::detail
