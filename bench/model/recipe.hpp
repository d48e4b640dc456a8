// How inputs are generated: from a seed and a position, in the same way on every device.
#pragma once

#include <cstdint>

#include "dotbench/core/portability.hpp"

namespace dotbench::bench {

enum class Data : std::uint8_t {
  uniform,
  positive,
  wide_range,
  ill_conditioned,
  whole_range,
  // The judge's own.
  small_integers,
  planted_extremes,
  zeros,
};

enum class IndexOrder : std::uint8_t { ascending, random };

// The finaliser of SplitMix64.
DOTBENCH_HOST_DEVICE inline std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

DOTBENCH_HOST_DEVICE inline std::uint64_t random_bits(std::uint64_t stream, Index counter) {
  return scramble(stream + (static_cast<std::uint64_t>(counter) + 1) * 0x9e3779b97f4a7c15);
}

// How the operands without data are generated.
struct Recipe {
  Data data = Data::uniform;
  std::uint64_t seed = 1;
  double condition = 0;  // What ill_conditioned aims at.
  // The structure test's: see Generator.
  int magnitude = 1;
  int period_bits = 0;
  Index pass = 0;
  bool sparse_y = false;  // Which operand has the zeros.
};

// The indices of a gather into a table of `table_size` elements, from 0.
struct IndexGenerator {
  IndexOrder order = IndexOrder::ascending;
  std::uint64_t seed = 0;
  Index count = 0;
  Index table_size = 0;  // At least `count`, if they ascend.

  DOTBENCH_HOST_DEVICE Index value(Index position) const {
    const bool ascending = order == IndexOrder::ascending;
    const Index choices = ascending ? table_size / count : table_size;
    const auto choice = random_bits(~seed, position) % static_cast<std::uint64_t>(choices);
    return (ascending ? position * choices : 0) + static_cast<Index>(choice);
  }
};

}  // namespace dotbench::bench
