// The orders in which real programs add, simulated bit for bit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/diagnosis/products.hpp"

namespace dotbench::bench::diagnosis {

struct SummationOrder {
  enum class Method : std::uint8_t {
    grid,  // A strided sum per thread, a tree per block, then the blocks. Vector lanes add so too.
    reversed,
    shuffled,  // As atomics arrive.
    pieces,    // A loop over each of a few contiguous pieces, as CPU threads share the work.
    pairwise,  // NumPy's.
  };

  std::string name;
  Method method = Method::grid;
  Index blocks = 1;  // 0: as many as give each thread one term. Also the pieces, or the seed.
  Index threads = 1;
  bool fused = false;
  bool blocks_in_a_tree = false;  // Rather than in turn.
};

// Longer sums get fewer simulations, to keep the time short.
inline constexpr Index kLongSum = Index{1} << 22U;

// The plain loop comes first.
std::vector<SummationOrder> common_orders(Index products, std::optional<LaunchShape> launch);

double add_in_order(const Products& products, const SummationOrder& order);

}  // namespace dotbench::bench::diagnosis
