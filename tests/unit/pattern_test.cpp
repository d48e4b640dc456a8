// The generated indices, ranges and matrices, and the data that cancels within their outputs.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "dotbench/ragged/measured_sum.hpp"
#include "inputs/operands.hpp"
#include "inputs/suites.hpp"
#include "model/generated_patterns.hpp"

namespace dotbench::bench {
namespace {

TEST(Patterns, EveryMatrixHasTheEntriesThatItAnnouncesInAscendingColumns) {
  for (const Arrangement matrix : {Arrangement::five_point, Arrangement::twenty_seven_point,
                                   Arrangement::random, Arrangement::power_law}) {
    for (Index side = 0; side < 300; ++side) {
      const Pattern pattern(matrix_recipe(matrix, side, 1));
      ASSERT_EQ(pattern.starts().back(), pattern.rows()) << side;
      for (Index j = 0; j < side; ++j) {
        Index last = -1;
        for (Index k = 0; k < pattern.length_of(j); ++k) {
          const Index column = pattern.index()[pattern.row_of(j, k)];
          ASSERT_TRUE(column > last && column < side) << side;
          last = column;
        }
      }
    }
  }
}

TEST(Patterns, SkewGivesOutputJAShareOfOneOverJPlusOne) {
  constexpr Index kRows = 200'000;
  constexpr Index kOutputs = 5000;
  const double harmonic = std::log(kOutputs) + 0.5772;
  for (const Arrangement arrangement : {Arrangement::indexed, Arrangement::skewed}) {
    const Pattern pattern({arrangement, kRows, kOutputs, 0, IndexOrder::skewed, 1});
    for (const Index j : {0, 1, 2, 5, 30}) {
      const double expected = kRows / harmonic / static_cast<double>(j + 1);
      EXPECT_NEAR(static_cast<double>(pattern.length_of(j)), expected, 4 * std::sqrt(expected));
    }
    EXPECT_EQ(pattern.starts().back(), kRows);
  }
}

TEST(Patterns, EachRowOfALongIndexIsInItsOutputOnce) {
  const Pattern pattern({Arrangement::indexed, 150'000, 40'000, 0, IndexOrder::random, 1});
  ASSERT_EQ(pattern.starts().back(), pattern.rows());
  for (Index row = 0; row < pattern.rows(); ++row) {
    const auto [output, k] = pattern.place_of(row);
    ASSERT_EQ(output, pattern.index()[row]);
    ASSERT_EQ(pattern.row_of(output, k), row);
  }
}

template <class Real>
bool is_declined(const Problem& problem, Index output) {
  const Operation& op = operation(problem.op);
  const ElementReader x(problem, Side::x);
  detail::ragged::MeasuredSum<Real> sum{};
  for (Index k = 0; k < extent_of(problem).length_of(output); ++k)
    sum.add(static_cast<Real>(x[op.term(problem, output, k).x].re), detail::One{});
  Real rounded = 0;
  return !sum.round(rounded);
}

// At a part of their size, with as many terms for each output. A sparse product's y is all ones.
TEST(Patterns, TheFastPassDeclinesEveryOutputOfTheHostileCases) {
  constexpr Index kShare = 256;
  int hostile = 0;
  for (Case c : find_suite("ragged").cases()) {
    if (c.recipe.data == Data::uniform) continue;
    ++hostile;
    c.n /= kShare;
    if (c.outputs) *c.outputs /= kShare;
    const Problem problem = problem_of(c);
    const auto declined = c.type == Type::f32 ? is_declined<float> : is_declined<double>;
    for (Index output = 0; output < extent_of(problem).outputs; ++output)
      ASSERT_TRUE(declined(problem, output)) << case_id(c) << " " << output;
  }
  EXPECT_GT(hostile, 3);
}

}  // namespace
}  // namespace dotbench::bench
