// What each operation means, stated once, so that nothing else needs to know its name.
#pragma once

#include <cstdint>

#include "cases/problem.hpp"

namespace dotbench::bench {

enum class Reduction : std::uint8_t { sum, largest, smallest };

// An operation as `outputs` reductions of `length` terms each.
struct Extent {
  Index outputs = 1;
  Index length = 0;

  Index terms() const { return outputs * length; }
};

// Logical positions in x and y.
struct TermPositions {
  Index x = 0;
  Index y = 0;
};

struct Operation {
  Reduction reduction;
  bool conjugates;  // x, not y.
  bool indexed;
  bool elementwise;  // x and y have one shape, and meet position by position.
  int rank;          // Of its usual operands: vectors or matrices.
  // Throws LayoutError.
  void (*check)(const Problem&);
  Extent (*extent)(const Problem&);
  TermPositions (*term)(const Problem&, Index output, Index k);

  bool reads_y() const { return reduction == Reduction::sum; }
  bool gives_index() const { return reduction != Reduction::sum; }
};

const Operation& operation(Op op);

inline Extent extent_of(const Problem& problem) { return operation(problem.op).extent(problem); }

// How many numbers the result has: a complex one counts twice.
Index result_entries(const Problem& problem);

// The bytes that any kernel must read, each counted once.
Index bytes_read(const Problem& problem);

// The leading part of a problem, in the same buffers, with about `terms` terms if it can be cut so
// short.
Problem shortened(const Problem& problem, Index terms);

}  // namespace dotbench::bench
