// Rows on which a fault of a softmax or a norm is large, even in bfloat16: a few marked elements
// among others that add nothing to the sum. Each row is of another kind.
#pragma once

#include <cstdint>

#include "model/recipe.hpp"

namespace dotbench::bench {

class MarkedRows {
 public:
  // The rows take the kinds in turn, and each moves on by one in each pass. The even ones count
  // terms, so that every row does so once in two passes.
  static constexpr Index kKinds = 16;

  DOTBENCH_HOST_DEVICE MarkedRows(const RowMarks& marks, Index length, Index pass)
      : marks_(marks), length_(length), pass_(pass) {}

  // `bits` are random, and the same throughout a row.
  DOTBENCH_HOST_DEVICE double value(Index row, Index column, std::uint64_t bits) const {
    const auto one_of = [](RowMarks::Level level, bool is_marked) {
      return is_marked ? level.mark : level.rest;
    };
    const auto after_one_mark = [&](bool is_slight) {
      return column > 0 && is_slight ? marks_.slight : one_of(marks_.usual, column == 0);
    };
    switch ((row + pass_) % kKinds) {
      case 1:
        return one_of(marks_.usual, column == static_cast<Index>(bits >> 1U) % length_);
      case 3:
      case 11:
        return one_of(marks_.own, is_counted(row, column));
      case 4:
      case 12:
        return one_of(marks_.high, is_counted(row, column));
      case 6:
      case 14:
        return one_of(marks_.low, is_counted(row, column));
      // Each of these slight terms is lost if it is added to the mark in 16 bits. They meet it one
      // at a time: in any tree that halves, in one lane of a strided loop, or in a plain loop.
      case 5:
        return after_one_mark((column & (column - 1)) == 0);
      case 7:
        return after_one_mark((column & (marks_.lane_step - 1)) == 0);
      case 9:
        return after_one_mark(column < kSlightNeighbours);
      case 13:
        return one_of(marks_.usual, column == length_ - 1);
      case 15:
        return one_of(marks_.usual, column < kMostEqualTerms);
      default:
        return one_of(marks_.usual, is_counted(row, column));
    }
  }

 private:
  static constexpr Index kNearPlaces = 7;
  static constexpr Index kSlightNeighbours = 64;
  static constexpr Index kMostEqualTerms = 1 << 15;  // Their sum fits a half.

  // Both ends, a place near each and near the middle, and every place at one offset. The first
  // offsets are the two sides of a block's edge, and the later ones halve the widest gap left.
  DOTBENCH_HOST_DEVICE bool is_counted(Index row, Index column) const {
    const Index turn = pass_ / 2 * marks_.rows + row;
    const Index last = (Index{1} << marks_.spacing_bits) - 1;
    const auto offset = static_cast<Index>(reversed(turn / 2) >> (64 - marks_.spacing_bits));
    const Index inward = 1 + turn % kNearPlaces;
    return column == 0 || column == inward || column == length_ - 1 - inward ||
           column == length_ - 1 || column == length_ / 2 + 2 - inward ||
           (column & last) == (turn % 2 == 0 ? offset : last - offset);
  }

  DOTBENCH_HOST_DEVICE static std::uint64_t reversed(std::uint64_t bits) {
    std::uint64_t lower = 0xffffffff;
    for (unsigned width = 32; width > 0; width /= 2, lower ^= lower << width)
      bits = (bits & lower) << width | (bits >> width & lower);
    return bits;
  }

  const RowMarks& marks_;
  Index length_;
  Index pass_;
};

}  // namespace dotbench::bench
