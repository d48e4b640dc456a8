// An index or a start that a scatter, a segmented sum or a sparse product cannot follow.
#pragma once

#include <cstdint>
#include <string>

#include "dotbench/core/layout.hpp"

namespace dotbench::detail {

struct RaggedFault {
  enum Kind : std::uint8_t { kIndex, kColumn, kStartOutside, kStartUnsorted };

  Kind kind;
  Index position;

  // Never 0, and largest for the first position, so that threads can agree through a maximum.
  DOTBENCH_HOST_DEVICE unsigned long long code() const {
    return ~(static_cast<unsigned long long>(position) << 2U | kind);
  }
  static RaggedFault from_code(unsigned long long code) {
    return {static_cast<Kind>(~code & 3U), static_cast<Index>(~code >> 2U)};
  }

  [[noreturn]] void raise() const {
    const std::string at = " at position " + std::to_string(position);
    if (kind == kIndex) throw LayoutError("the index" + at + " points outside the outputs");
    if (kind == kColumn) throw LayoutError("the column" + at + " points outside dimension 0 of x");
    if (kind == kStartOutside) throw LayoutError("the start" + at + " points outside the terms");
    throw LayoutError("the starts are not sorted: that" + at + " is less than the one before it");
  }
};

}  // namespace dotbench::detail
