// How far the order of addition really moves one sum. This is far less than the worst-case bound,
// which would let a lost block pass as rounding.
#pragma once

#include <optional>
#include <vector>

#include "judge/diagnosis/claim.hpp"
#include "judge/diagnosis/orders.hpp"

namespace dotbench::bench::diagnosis {

// Rounding may stray this many times as far as the worst simulated order.
inline constexpr double kMargin = 3;

// Where one loop with a real `accumulator` ends, if its sum becomes too large to feel the terms.
std::optional<double> find_stall(const Products& products, Type accumulator, double exact);

struct Spread {
  Spread(const Products& products, const std::vector<SummationOrder>& orders);

  bool admits(const PrintedNumber& number) const;

  double exact = 0;
  double ulp = 0;
  long double magnitude = 0;
  Values values;  // One for each order.
  // The largest error among them. An order that stalled is a mistake, and does not count.
  double worst_error = 0;
  // 0 where no product and no sum is ever rounded, as with small integers.
  double radius = 0;
};

}  // namespace dotbench::bench::diagnosis
