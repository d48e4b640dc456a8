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
  balanced_integers,
  marked_rows,
};

enum class IndexOrder : std::uint8_t { ascending, random, skewed };

// The finaliser of SplitMix64.
DOTBENCH_HOST_DEVICE inline std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

DOTBENCH_HOST_DEVICE inline std::uint64_t random_bits(std::uint64_t stream, Index counter) {
  return scramble(stream + (static_cast<std::uint64_t>(counter) + 1) * 0x9e3779b97f4a7c15);
}

// The values of marked_rows: see inputs/marked_rows.hpp.
struct RowMarks {
  struct Level {
    double mark = 0;
    double rest = 0;
  };
  Level usual = {};
  Level high = {};
  Level low = {};
  Level own = {};  // For a fault that only this operation can have.
  double slight = 0;
  Index rows = 0;
  int spacing_bits = 1;
  Index lane_step = 1;
};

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
  RowMarks marks = {};
};

// Indices into a table of `table_size` elements, from 0.
struct IndexGenerator {
  IndexOrder order = IndexOrder::ascending;
  std::uint64_t seed = 0;
  Index count = 0;
  Index table_size = 0;  // At least `count`, if they ascend.

  DOTBENCH_HOST_DEVICE Index value(Index position) const {
    if (order == IndexOrder::skewed) return skewed(random_bits(~seed, position));
    const bool ascending = order == IndexOrder::ascending;
    const Index choices = ascending ? table_size / count : table_size;
    const auto choice = random_bits(~seed, position) % static_cast<std::uint64_t>(choices);
    return (ascending ? position * choices : 0) + static_cast<Index>(choice);
  }

 private:
  // j with a chance in proportion to 1 / (j + 1): any power of two, a number from there to the
  // next, and another draw as often as that number is too likely. Over a third of the draws are
  // kept.
  DOTBENCH_HOST_DEVICE Index skewed(std::uint64_t bits) const {
    constexpr int kMostDraws = 64;
    const auto size = static_cast<std::uint64_t>(table_size);
    unsigned octaves = 1;
    while (size >> octaves != 0) ++octaves;
    for (int draw = 0; draw < kMostDraws; ++draw) {
      const std::uint64_t least = std::uint64_t{1} << random_bits(bits, 3 * draw) % octaves;
      const std::uint64_t number = least + (random_bits(bits, 3 * draw + 1) & (least - 1));
      if (number <= size && random_bits(bits, 3 * draw + 2) % number < least)
        return static_cast<Index>(number) - 1;
    }
    return 0;
  }
};

}  // namespace dotbench::bench
