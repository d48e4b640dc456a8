// How the threads share the sums behind a reference.
#pragma once

#include <algorithm>
#include <vector>

#include "dotbench/core/layout.hpp"
#include "model/extent.hpp"

namespace dotbench::bench {

// Below this many terms, waking other threads costs more than they save.
inline constexpr Index kLeastParallelTerms = 1 << 15;

// Calls `finish(output, total)` for each output. `add(output, begin, end)` gives the total of those
// terms, which must be able to merge another. The cuts depend only on the lengths, so that a total
// that rounds is the same for any number of threads.
template <class Add, class Finish>
void add_in_pieces(const Extent& extent, const Add& add, const Finish& finish) {
  using Total = decltype(add(0, 0, 0));
  constexpr Index kMostPieces = 256;
  constexpr Index kLeastPieceLength = 4096;
  constexpr Index kMostTurns = 1 << 15;
  if (extent.outputs == 0) return;
  const Index longest = extent.longest();  // It may take all the threads, which are free here.
  const Index pieces =
      std::max<Index>(std::min(longest / kLeastPieceLength, kMostPieces / extent.outputs), 1);
  const Index tasks = extent.outputs * pieces;
  std::vector<Total> partial(pieces > 1 ? tasks : 0);

  // In small turns, since a few outputs may hold most of the terms.
  [[maybe_unused]] const Index turn = tasks / kMostTurns + 1;
#pragma omp parallel for schedule(dynamic, turn) if (extent.terms() + tasks >= kLeastParallelTerms)
  for (Index task = 0; task < tasks; ++task) {
    const Index length = extent.length_of(task / pieces);
    const auto start = [&](Index piece) {
      return std::min(detail::divide_up(length, pieces) * piece, length);
    };
    Total total = add(task / pieces, start(task % pieces), start(task % pieces + 1));
    if (pieces == 1) {
      finish(task, total);
    } else {
      partial[task] = total;
    }
  }
  for (Index output = 0; pieces > 1 && output < extent.outputs; ++output) {
    Total total;
    for (Index piece = 0; piece < pieces; ++piece) total.merge(partial[output * pieces + piece]);
    finish(output, total);
  }
}

}  // namespace dotbench::bench
