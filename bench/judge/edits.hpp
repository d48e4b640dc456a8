// Single elements of x and y, written over for one call.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "model/problem.hpp"

namespace dotbench::bench {

struct Edit {
  Side side = Side::x;
  Index position = 0;  // A logical one.
  Complex<double> value = {};
};

using Edits = std::vector<Edit>;

// The problem's shapes, strides and indices, with zeros for values.
inline Problem zeros_like(const Problem& problem) {
  Problem zeros = problem;
  zeros.x.data = zeros.y.data = nullptr;
  zeros.recipe = {Data::zeros};
  return zeros;
}

// Real elements for x and, if the operation reads one, y.
inline void write_term(const Operation& op, TermPositions at, std::pair<double, double> elements,
                       Edits& edits) {
  edits.push_back({Side::x, at.x, {elements.first, 0}});
  if (op.reads_y) edits.push_back({Side::y, at.y, {elements.second, 0}});
}

// Whether each position of that operand has an address of its own, and is in one term of a sum.
inline bool is_unshared(const Problem& problem, Side side) {
  const Layout& layout = array_of(problem, side).layout;
  return (side == Side::x || operation(problem.op).y_follows_x) && !may_overlap(layout) &&
         distinct_elements(layout) == layout.size();
}

// With strides of zero in both operands, no term can be changed alone.
inline bool has_free_terms(const Problem& problem) {
  return is_unshared(problem, Side::x) || is_unshared(problem, Side::y);
}

class Random {
 public:
  explicit Random(std::uint64_t seed) : bits_(seed) {}

  Index below(Index count) {
    return static_cast<Index>(bits_() % static_cast<std::uint64_t>(count));
  }
  int between(int least, int most) { return least + static_cast<int>(below(most - least + 1)); }
  bool coin() { return below(2) == 1; }
  // One in eight lies near an end, where kernels have code of their own.
  Index position(Index length) {
    if (below(8) != 0) return below(length);
    const Index from_end = below(std::max<Index>(length >> between(0, std::ilogb(length)), 1));
    return coin() ? from_end : length - 1 - from_end;
  }
  // One that has terms. Where their numbers differ, long and short ones both get their turn.
  Index output(const Extent& extent) {
    const Index any = below(extent.outputs);
    if (!extent.pattern || (extent.length_of(any) > 0 && coin())) return any;
    return extent.pattern->place_of(position(extent.pattern->rows())).output * extent.width +
           any % extent.width;
  }
  // In [1, 2), of exactly that many bits: the first and the last are set.
  double significand(int bits) {
    return std::ldexp(static_cast<double>(below(Index{1} << bits) | Index{1} << (bits - 1) | 1),
                      1 - bits);
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace dotbench::bench
