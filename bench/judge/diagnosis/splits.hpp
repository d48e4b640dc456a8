// The ways in which kernels split a sum into partial sums that they keep in 16 bits.
#pragma once

#include <vector>

#include "judge/diagnosis/orders.hpp"

namespace dotbench::bench::diagnosis {

struct Split {
  enum class Into : std::uint8_t {
    lanes,   // So many take the terms in turn.
    pieces,  // So many, each of neighbouring terms.
    tiles,   // Of so many neighbouring terms, each added in float and then rounded.
  };

  Into into;
  Index size;
  bool fused = false;
};

// The commonest come first.
std::vector<Split> common_splits(Index products);

// One result for each usual way to add up the partial sums.
std::vector<NamedResult> add_split(const Products& products, const Split& split, Type format);

}  // namespace dotbench::bench::diagnosis
