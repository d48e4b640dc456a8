// Fits arrays of any rank to the library's views, which have at most four dimensions.
#pragma once

#include <vector>

#include "dotbench/dotbench.h"
#include "step.hpp"

namespace dotbench::c {

// A dimension that x and y share.
struct Dimension {
  Index length;
  Index strides[2];
};
using Dimensions = std::vector<Dimension>;

// From two checked views of one shape. Strides that are never taken become harmless.
Dimensions dimensions_of(const dotbench_view& x, const dotbench_view& y);

Index size_of(const Dimensions& dimensions);

// The same elements in the same order, in the fewest dimensions: none for a single element.
Dimensions merged_in_order(const Dimensions& dimensions);

// The same elements in any order, in one to four dimensions. Refuses if that cannot be done.
Dimensions fitted_to_view(Dimensions dimensions);

// The part of x (side 0) or y (side 1) that has the `inner` dimensions, and is at the row-major
// `position` in the `outer` ones.
Operand operand_of(const dotbench_view& view, int side, const Dimensions& inner,
                   const Dimensions& outer = {}, Index position = 0);

}  // namespace dotbench::c
