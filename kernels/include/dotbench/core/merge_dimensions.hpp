// A sum may visit its terms in any order, so two views of one shape can be rewritten together into
// the fewest dimensions, walking up through memory. A column-major matrix becomes a plain vector.
#pragma once

#include <cstdlib>
#include <utility>

#include "dotbench/core/view.hpp"

namespace dotbench::detail {

// The same pairs of elements as the original views, once each start is moved by its shift.
struct MergedLayouts {
  Layout x;
  Layout y;
  Index x_shift = 0;
  Index y_shift = 0;
};

inline MergedLayouts merge_dimensions(const Layout& x, const Layout& y) {
  check_dot(x, y);
  struct Dimension {
    Index length, x_stride, y_stride;
    Index span() const { return std::abs(x_stride) + std::abs(y_stride); }
  };
  MergedLayouts merged;
  if (x.size() <= 1) {
    merged.x = merged.y = Layout{1, {x.size()}, {1}};
    return merged;
  }

  Dimension sorted[kMaxRank] = {};  // Widest steps first.
  int count = 0;
  for (int d = 0; d < x.rank; ++d) {
    Dimension next{x.shape[d], x.strides[d], y.strides[d]};
    if (next.length == 1) continue;
    if (next.x_stride <= 0 && next.y_stride <= 0) {
      merged.x_shift += (next.length - 1) * next.x_stride;
      merged.y_shift += (next.length - 1) * next.y_stride;
      next = {next.length, -next.x_stride, -next.y_stride};
    }
    int at = count++;
    for (; at > 0 && sorted[at - 1].span() < next.span(); --at) sorted[at] = sorted[at - 1];
    sorted[at] = next;
  }

  int last = -1;
  for (int d = 0; d < count; ++d) {
    Dimension next = sorted[d];
    if (last >= 0 && merged.x.strides[last] == next.length * next.x_stride &&
        merged.y.strides[last] == next.length * next.y_stride) {
      next.length *= merged.x.shape[last];
    } else {
      ++last;
    }
    merged.x.shape[last] = merged.y.shape[last] = next.length;
    merged.x.strides[last] = next.x_stride;
    merged.y.strides[last] = next.y_stride;
  }
  merged.x.rank = merged.y.rank = last + 1;
  return merged;
}

template <class T>
std::pair<View<T>, View<T>> merge_dimensions(const View<T>& x, const View<T>& y) {
  const MergedLayouts merged = merge_dimensions(x.layout(), y.layout());
  return {{x.data() + merged.x_shift, merged.x}, {y.data() + merged.y_shift, merged.y}};
}

}  // namespace dotbench::detail
