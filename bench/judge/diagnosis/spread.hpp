// How far the order of addition really moves one result. This is far less than the worst-case
// bound, which would let a lost block pass as rounding.
#pragma once

#include <optional>
#include <vector>

#include "judge/diagnosis/claim.hpp"
#include "judge/diagnosis/orders.hpp"

namespace dotbench::bench::diagnosis {

// Rounding may stray this many times as far as the worst simulated order.
inline constexpr double kMargin = 3;

// The result of one loop with a real `accumulator`, if its sum gets too large to feel the terms.
std::optional<double> find_stall(const Products& products, Type accumulator);

struct Spread {
  Spread() = default;
  Spread(const Products& products, const std::vector<SummationOrder>& orders);

  bool admits(const PrintedNumber& number) const;
  // Whether a sensible order errs as much.
  bool admits_without_poor_orders(const PrintedNumber& number) const;
  // Whether it is `value`, give or take another way to add the last few partial sums.
  bool is_beside(const PrintedNumber& number, double value) const;

  double exact = 0;
  // With each product rounded to 16 bits first, as (x * y).sum() does. Otherwise it is `exact`.
  double of_narrow_products = 0;
  double ulp = 0;
  double magnitude = 0;  // The result if no term were negative.
  Values values;         // One for each order.
  Values of_libraries;   // Those of them that are poor, but that libraries use.
  std::optional<double> stall;
  bool is_complex_product = false;
  bool may_be_nan = false;  // Only a convention gives it a value.
  // The largest errors among them. An order that stalled does not count.
  double worst_error = 0;
  double worst_good_error = 0;
  // Both are 0 where no product and no sum is ever rounded, as with small integers.
  double radius = 0;
  double good_radius = 0;
  double chance_radius = 0;  // For one loop whose errors do not lean to one side.
};

}  // namespace dotbench::bench::diagnosis
