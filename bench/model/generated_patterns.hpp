// The indices, ranges and sparse matrices that follow from a seed.
#pragma once

#include "model/pattern.hpp"

namespace dotbench::bench {

// Of a square matrix, in constant time. Throws LayoutError if it is far too large.
PatternRecipe matrix_recipe(Arrangement matrix, Index side, std::uint64_t seed);

std::vector<Index> generate_targets(const PatternRecipe& recipe);
std::vector<Index> generate_starts(const PatternRecipe& recipe);
// Those of one row ascend, and none repeats.
std::vector<Index> generate_columns(const PatternRecipe& recipe, const std::vector<Index>& starts);

}  // namespace dotbench::bench
