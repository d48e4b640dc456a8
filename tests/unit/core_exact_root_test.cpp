// Each pass of the correctly rounded norm, alone, against answers from integer arithmetic.
#include <gtest/gtest.h>

#include "dotbench/core/exact_root.hpp"
#include "support/hard_roots.hpp"

namespace dotbench::test {
namespace {

constexpr int kTrials = 50000;

template <class Real>
class ExactRoot : public testing::Test {};

using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(ExactRoot, Reals, );

TYPED_TEST(ExactRoot, FromFixedPointIsRightOnAndBesideTies) {
  HardRoots<TypeParam> roots(1);
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto [x, norm] = roots.next();
    ExactSum<TypeParam> squares{};
    for (const TypeParam element : x) squares.add(element, element);
    ASSERT_EQ(detail::round_root_in_place<TypeParam>(squares.words), norm) << "trial " << trial;
  }
}

TYPED_TEST(ExactRoot, FromTheFastPassIsRightOrDeclined) {
  HardRoots<TypeParam> roots(2);
  int decided = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto [x, norm] = roots.next();
    detail::ProvenSum halves[2] = {};
    for (std::size_t i = 0; i < x.size(); ++i) halves[i * trial % 2].add(x[i], x[i]);
    halves[0].merge(halves[1]);
    TypeParam root = 0;
    if (!detail::round_root(halves[0], root)) continue;
    ++decided;
    ASSERT_EQ(root, norm) << "trial " << trial;
  }
  EXPECT_GT(decided, kTrials / 10);
  EXPECT_LT(decided, kTrials * 9 / 10);
}

// The sum is 25 only to within 40 * 2^-53, so its root spans more than one double.
TEST(ExactRootOfAnInterval, IsDeclinedIfItsEndsRoundApart) {
  const detail::ProvenSum squares{25, 0, 20};
  double wide = 0;
  float narrow = 0;
  EXPECT_FALSE(detail::round_root(squares, wide));
  EXPECT_TRUE(detail::round_root(squares, narrow));
  EXPECT_EQ(narrow, 5);
}

}  // namespace
}  // namespace dotbench::test
