#include "model/axes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "dotbench/core/axis.hpp"
#include "model/array.hpp"
#include "support/errors.hpp"

namespace dotbench::bench {
namespace {

// Joins dimensions d and d + 1, if one stride describes both.
bool join(Layout& layout, int d) {
  const bool inner_counts = layout.shape[d + 1] != 1;
  if (layout.shape[d] != 1 && inner_counts &&
      layout.strides[d] != layout.shape[d + 1] * layout.strides[d + 1]) {
    return false;
  }
  layout.shape[d] *= layout.shape[d + 1];
  if (inner_counts) layout.strides[d] = layout.strides[d + 1];
  for (--layout.rank; ++d < layout.rank;) {
    layout.shape[d] = layout.shape[d + 1];
    layout.strides[d] = layout.strides[d + 1];
  }
  return true;
}

void join_neighbours(Axes& axes, Call& call) {
  const bool reads_y = operation(call.op).reads_y;
  for (int d = call.x.layout.rank - 2; d >= 0 && call.x.layout.size() > 0; --d) {
    Layout x = call.x.layout;
    Layout y = call.y.layout;
    if (axes.has(d) != axes.has(d + 1) || !join(x, d) || (reads_y && !join(y, d))) continue;
    call.x.layout = x;
    call.y.layout = y;
    axes.bits = axes.bits >> (d + 1) << d | (axes.bits & ((1U << d) - 1));
  }
}

}  // namespace

Axes::Axes(const AxisList& list, const Layout& layout) {
  for (const int axis : list) {
    if (axis < -layout.rank || axis >= layout.rank) {
      throw UsageError(fmt::format(
          "the axis is {}, but x has the shape {}, whose dimensions count from 0 to {}, or from {} "
          "to -1.",
          axis, format_shape(layout), layout.rank - 1, -layout.rank));
    }
    const int dimension = (axis + layout.rank) % layout.rank;
    if (has(dimension)) {
      throw UsageError(fmt::format("the axes {} name dimension {} of the shape {} twice.",
                                   fmt::join(list, ","), dimension, format_shape(layout)));
    }
    bits |= 1U << dimension;
  }
  if (are_several() && static_cast<int>(list.size()) == layout.rank) bits = 0;
}

std::string Axes::text() const {
  AxisList list;
  for (int d = 0; d <= last(); ++d) {
    if (has(d)) list.push_back(d);
  }
  return fmt::to_string(fmt::join(list, ","));
}

Extent Axes::extent_in(const Layout& layout) const {
  Extent lines{1, 1};
  for (int d = 0; d < layout.rank; ++d) (has(d) ? lines.length : lines.outputs) *= layout.shape[d];
  return lines;
}

Index Axes::position_in(const Layout& layout, Index output, Index k) const {
  if (bits == 1U << (layout.rank - 1)) return output * layout.shape[layout.rank - 1] + k;
  Index position = 0;
  Index step = 1;
  for (int d = layout.rank - 1; d > 0; step *= layout.shape[d--]) {
    Index& rest = has(d) ? k : output;
    position += rest % layout.shape[d] * step;
    rest /= layout.shape[d];
  }
  return position + (has(0) ? k : output) * step;
}

void check_axes(Axes axes, const Layout& layout) {
  if (axes.last() >= layout.rank) {
    throw LayoutError(
        fmt::format("the axis is {}, but x has the shape {}, whose dimensions count from 0 to {}",
                    axes.last(), format_shape(layout), layout.rank - 1));
  }
  // Empty sums can be too many to count.
  detail::make_layout(Shape(layout.shape, layout.shape + layout.rank), Shape(layout.rank, 0));
}

void fit_operands(const Operation& op, const AxisList& list, Layout& x, Layout& y) {
  if (op.only_last_axis && !list.empty() && !(Axes(list, x) == Axes(x.rank - 1))) {
    throw UsageError(
        "this operation works along the last axis only. Move yours there, or use Python's "
        "dotbench.explain, which takes any.");
  }
  if (!op.accepts_axis || !list.empty()) op.widen_vector(x, y);
}

void set_axes(Axes axes, Call& call) {
  call.axis.reset();
  if (!axes) return;
  join_neighbours(axes, call);
  const Operation& op = operation(call.op);
  if (!op.takes_axis && call.x.layout.rank == 1) return;
  if (op.on_rows && call.x.layout.rank == 2) {
    call.op = *op.on_rows;
    for (Layout* layout : {&call.x.layout, &call.y.layout}) {
      if (axes.has(1)) break;
      std::swap(layout->shape[0], layout->shape[1]);
      std::swap(layout->strides[0], layout->strides[1]);
    }
    return;
  }
  call.axis = axes.are_several() ? detail::several_axes(axes.bits) : axes.last();
}

}  // namespace dotbench::bench
