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
    shuffled,        // As atomics arrive.
    pieces,          // A loop over each of a few contiguous pieces, as CPU threads share the work.
    complex_pieces,  // The same, but the two products of a term are added first.
    pairwise,        // NumPy's.
  };

  std::string name;
  Method method = Method::grid;
  Index blocks = 1;  // 0: as many as give each thread one term. Also the pieces, or the seed.
  Index threads = 1;
  bool fused = false;
  bool blocks_in_a_tree = false;  // Rather than in turn.
  bool poor = false;              // It has few running sums, and each is long.
  bool of_libraries = false;      // They add so on a CPU, each with small differences.

  // In place of the method, for an order that only one operation has. It gives the finished result.
  double (*own)(const Products&) = nullptr;
};

inline SummationOrder own_order(const char* name, double (*result)(const Products&)) {
  SummationOrder order{name};
  order.own = result;
  return order;
}

inline SummationOrder pairwise_order() {
  return {"pairwise, as NumPy's sum adds", SummationOrder::Method::pairwise};
}

// Longer sums get fewer simulations, to keep the time short.
inline constexpr Index kLongSum = Index{1} << 22U;

// The commonest come first, from the plain loop on.
std::vector<SummationOrder> common_orders(const Problem& problem,
                                          std::optional<LaunchShape> launch);

// The dot of two vectors in that order, with every sum rounded to `format`.
double dot_in_order(const Values& x, const Values& y, const SummationOrder& order, Type format);

struct NamedResult {
  std::string name;
  double value = 0;
};

// What the rounded products give once they are sorted in each of the usual ways.
std::vector<NamedResult> add_sorted(const Products& products);

}  // namespace dotbench::bench::diagnosis
