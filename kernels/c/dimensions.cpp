#include "dimensions.hpp"

#include <algorithm>
#include <cstdlib>

#include "failure.hpp"
#include "types.hpp"

namespace dotbench::c {

Dimensions dimensions_of(const dotbench_view& x, const dotbench_view& y) {
  const bool empty = std::count(x.shape, x.shape + x.rank, 0) > 0;
  Dimensions dimensions(x.rank);
  for (int d = 0; d < x.rank; ++d) {
    dimensions[d] = {x.shape[d], {x.strides[d], y.strides[d]}};
    if (empty || x.shape[d] == 1) dimensions[d] = {x.shape[d], {0, 0}};
  }
  return dimensions;
}

Index size_of(const Dimensions& dimensions) {
  Index size = 1;
  for (const Dimension& dimension : dimensions) size *= dimension.length;
  return size;
}

Dimensions merged_in_order(const Dimensions& dimensions) {
  Dimensions merged;
  for (Dimension next : dimensions) {
    if (next.length == 1) continue;
    if (!merged.empty() && merged.back().strides[0] == next.length * next.strides[0] &&
        merged.back().strides[1] == next.length * next.strides[1]) {
      next.length *= merged.back().length;
      merged.pop_back();
    }
    merged.push_back(next);
  }
  return merged;
}

Dimensions fitted_to_view(Dimensions dimensions) {
  if (dimensions.size() > kViewRank) {
    const auto span = [](const Dimension& d) {
      return std::abs(d.strides[0]) + std::abs(d.strides[1]);
    };
    std::stable_sort(dimensions.begin(), dimensions.end(),
                     [&](const Dimension& a, const Dimension& b) { return span(a) > span(b); });
    dimensions = merged_in_order(dimensions);
  }
  if (dimensions.size() > kViewRank) {
    refuse("these strides leave " + std::to_string(dimensions.size()) +
           " dimensions that do not merge, and a whole reduction takes 4. Pass a contiguous copy.");
  }
  if (dimensions.empty()) dimensions.push_back({1, {0, 0}});
  return dimensions;
}

Operand operand_of(const dotbench_view& view, int side, const Dimensions& inner,
                   const Dimensions& outer, Index position) {
  Index start = 0;
  for (auto d = outer.rbegin(); d != outer.rend(); ++d) {
    start += position % d->length * d->strides[side];
    position /= d->length;
  }
  // The buffer is just what the part spans.
  Operand operand{nullptr, 1, 0, static_cast<int>(inner.size()), {}, {}};
  for (int d = 0; d < operand.rank; ++d) {
    operand.shape[d] = inner[d].length;
    operand.strides[d] = inner[d].strides[side];
    const Index reach = (operand.shape[d] - 1) * operand.strides[d];
    operand.capacity += std::abs(reach);
    operand.offset -= std::min<Index>(reach, 0);
  }
  operand.buffer =
      static_cast<const char*>(view.first) + (start - operand.offset) * size_of(view.type);
  return operand;
}

}  // namespace dotbench::c
