// Finds a kernel's tree from its results alone, and proves it. docs/error-bounds.md has the
// method, whose idea is that of FPRev (arXiv 2411.00442).
#pragma once

#include <functional>

#include "judge/edits.hpp"
#include "judge/order/tree.hpp"

namespace dotbench::bench {

// A kernel that is bound to one real dot or sum of at least three terms.
struct BlackBox {
  std::function<void(const Problem&)> load;  // That problem, with other values.
  std::function<double(const Edits&)> call;  // On those, with these elements written in.
  std::function<void(double share_done)> show_progress;
};

struct RecoveredOrder {
  enum Finding : std::uint8_t { proven, correctly_rounded, varies, no_tree, replay_differs };

  Finding finding = no_tree;
  Tree tree = {};  // Only if it is proven.
  int input_bits = 0;
  int accumulator_bits = 0;  // The fewest of any addition, or 0 where that has no meaning.
  int trials = 0;
  int same_bits = 0;
};

RecoveredOrder recover_order(const Problem& problem, const BlackBox& kernel);

}  // namespace dotbench::bench
