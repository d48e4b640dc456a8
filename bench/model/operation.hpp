// What each operation means, stated once, so that little else needs to know its name.
#pragma once

#include <cstdint>

#include "dotbench/core/portability.hpp"

namespace dotbench::bench {

struct Problem;

enum class Op : std::uint8_t { dot, dotc, gather, batched, iamax, iamin, gemm };
inline constexpr Op kAllOps[] = {Op::dot,   Op::dotc,  Op::gather, Op::batched,
                                 Op::iamax, Op::iamin, Op::gemm};

enum class Reduction : std::uint8_t { sum, largest, smallest };

// Which elements of x and y meet in a term.
enum class Pairing : std::uint8_t {
  none,       // There is only x.
  positions,  // Those at the same position, all in one result.
  indices,    // Each of x, and the one of y that its index names.
  rows,       // Those at the same position, with a result for each row.
  matrices,   // Each row of x and each column of y.
};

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
  const char* name;
  Reduction reduction;
  Pairing pairing;
  bool conjugates;                // x, not y.
  void (*check)(const Problem&);  // Throws LayoutError.
  Extent (*extent)(const Problem&);
  TermPositions (*term)(const Problem&, Index output, Index k);

  bool reads_y() const { return pairing != Pairing::none; }
  bool gives_index() const { return reduction != Reduction::sum; }
  bool indexed() const { return pairing == Pairing::indices; }
  bool elementwise() const { return pairing == Pairing::positions || pairing == Pairing::rows; }
  bool takes_matrices() const { return pairing == Pairing::rows || pairing == Pairing::matrices; }
};

const Operation& operation(Op op);

}  // namespace dotbench::bench
