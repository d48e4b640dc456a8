// How many terms each output of an operation has, be it of a whole view, an axis, ranges or an
// index. Operation::term says where they lie.
#pragma once

#include "model/pattern.hpp"

namespace dotbench::bench {

struct Extent {
  Index outputs = 1;
  Index length = 0;  // Of each output. Where they differ, the mean, rounded up.
  // Where they differ. Each output of the pattern is then `width` outputs here, one for each column
  // of x.
  SharedPattern pattern = nullptr;
  Index width = 1;

  Index terms() const { return pattern ? pattern->rows() * width : outputs * length; }
  Index table_bytes() const { return pattern ? pattern->rows() * 3 * Index{sizeof(Index)} : 0; }

  // These may have to work the pattern out.
  Index length_of(Index output) const {
    return pattern ? pattern->length_of(width == 1 ? output : output / width) : length;
  }
  // Each once, ascending.
  std::vector<Index> lengths() const { return pattern ? pattern->lengths() : std::vector{length}; }
  Index longest() const { return pattern && outputs > 0 ? pattern->lengths().back() : length; }
};

}  // namespace dotbench::bench
