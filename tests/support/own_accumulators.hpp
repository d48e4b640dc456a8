// Accumulators as a user would write them, each of which a careless skeleton gets wrong.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "dotbench/core/view.hpp"

namespace dotbench::test {

// A padded zero changes the least and the count. It has no neutral state of all zeros.
struct Census {
  float least = INFINITY;
  Index count = 0;
  Index total = 0;
  Index all_bits = -1;  // As a message between blocks, this is "not yet".

  DOTBENCH_HOST_DEVICE void add(float x) { merge({x, 1, static_cast<Index>(x), -1}); }
  DOTBENCH_HOST_DEVICE void merge(const Census& other) {
    least = other.least < least ? other.least : least;
    count += other.count;
    total += other.total;
    all_bits &= other.all_bits;
  }
  DOTBENCH_HOST_DEVICE Census finish() const { return *this; }

  bool operator==(const Census& other) const {
    return least == other.least && count == other.count && total == other.total &&
           all_bits == other.all_bits;
  }
};

// Smaller than the word in which it travels.
struct AnySeven {
  bool seen;

  DOTBENCH_HOST_DEVICE void add(float x) { seen = seen || x == 7; }
  DOTBENCH_HOST_DEVICE void merge(const AnySeven& other) { seen = seen || other.seen; }
  DOTBENCH_HOST_DEVICE std::uint8_t finish() const { return seen ? 1 : 0; }
};

// A dense matrix of small whole numbers above zero, with what an accumulator makes of it.
struct PositiveMatrix {
  Index rows, columns;
  std::vector<float> values;

  PositiveMatrix(Index rows, Index columns) : rows(rows), columns(columns), values(rows * columns) {
    for (Index i = 0; i < rows * columns; ++i)
      values[i] = static_cast<float>(1 + i * i % 11 + i % 3);
  }

  View<float> at(const float* data) const {
    return {data, rows * columns, 0, {rows, columns}, {columns, 1}};
  }

  // An axis of -1 stands for the whole.
  template <class Accumulator>
  auto expected(int axis) const {
    std::vector<Accumulator> totals(axis < 0 ? 1 : axis == 0 ? columns : rows);
    for (Index i = 0; i < rows * columns; ++i) {
      totals[axis < 0 ? 0 : axis == 0 ? i % columns : i / columns].add(values[i]);
    }
    std::vector<decltype(Accumulator{}.finish())> results;
    results.reserve(totals.size());
    for (const Accumulator& total : totals) results.push_back(total.finish());
    return results;
  }
};

// Between them, they take every kernel and every source, whole and split.
inline constexpr Index kOwnShapes[][2] = {
    {0, 3}, {1, 1}, {5, 8}, {5, 7}, {37, 1001}, {3, 300000}, {300001, 4}, {70001, 3}, {2049, 516}};

}  // namespace dotbench::test
