// How much device memory a call needs. It holds nothing from one call to the next.
#pragma once

#include <string>

#include "dotbench/ragged/operands.hpp"

namespace dotbench::detail::ragged {

// An exact scatter groups wider rows by output, and adds them in registers.
inline constexpr int kWidestAtomicRow = 8;
// No segment of up to this many terms is cut into chunks.
inline constexpr int kLeastChunk = 64;

// Both grow with each argument, so a workspace also serves every smaller call.
inline Index segment_bytes(Index terms, Index width) {
  if (terms < 0 || width < 0 || width > INT32_MAX || terms > (Index{1} << 56) / (width + 1)) {
    throw LayoutError("a call cannot have " + std::to_string(terms) + " terms of width " +
                      std::to_string(width));
  }
  return 32768 + terms * (width + 1);
}

inline Index scatter_bytes(Index terms, Index outputs, Index width) {
  const Index for_segments = segment_bytes(terms, width);
  require_result_count(outputs, width);
  return for_segments + 8 * terms + outputs * (8 + 24 * smaller<Index>(width, kWidestAtomicRow));
}

template <class T>
Index workspace_bytes(const SegmentSums<T>& sums) {
  return segment_bytes(sums.terms.count, sums.terms.width);
}

template <class T>
Index workspace_bytes(const Scatter<T>& scatter) {
  return scatter_bytes(scatter.terms.count, scatter.outputs, scatter.terms.width);
}

}  // namespace dotbench::detail::ragged
