#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

#include "dotbench/core/exact_sum.hpp"
#include "support/hard_sums.hpp"

namespace dotbench::test {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kLargest = std::numeric_limits<double>::max();

template <class Real = double>
Real exact(const Pairs<Real>& pairs) {
  return unrounded(pairs).round();
}

TEST(ExactSum, RoundsATieToEvenUnlessAnyTermBreaksIt) {
  EXPECT_EQ(exact({{3, 1}, {0x1p-52, 1}}), 3.0);
  EXPECT_EQ(exact({{3 + 0x1p-51, 1}, {0x1p-52, 1}}), 3 + 0x1p-50);
  EXPECT_EQ(exact({{3, 1}, {0x1p-52, 1}, {0x1p-1074, 0x1p-1074}}), 3 + 0x1p-51);
  EXPECT_EQ(exact({{-3, 1}, {-0x1p-52, 1}, {0x1p-1074, 0x1p-1074}}), -3.0);
}

TEST(ExactSum, OverflowsOnlyFromHalfAnUlpPastTheLargestNumber) {
  EXPECT_EQ(exact({{kLargest, 1}, {0x1p970, 1}, {-0x1p-1074, 1}}), kLargest);
  EXPECT_EQ(exact({{kLargest, 1}, {0x1p970, 1}}), kInfinity);
  EXPECT_EQ(exact({{kLargest, kLargest}, {7, 1}, {-kLargest, kLargest}}), 7.0);
}

TEST(ExactSum, AnExactZeroIsPositiveAndAnUnderflowKeepsItsSign) {
  EXPECT_EQ(bits_of(exact({{-0.0, 1}})), 0U);
  EXPECT_EQ(bits_of(exact({{-2, 3}, {3, 2}})), 0U);
  EXPECT_EQ(bits_of(exact({{-0x1p-600, 0x1p-600}})), bits_of(-0.0));
}

TEST(ExactSum, SpecialValuesFollowIeeeWithOneNan) {
  EXPECT_EQ(exact({{kInfinity, -2}, {kLargest, kLargest}}), -kInfinity);
  EXPECT_EQ(bits_of(exact({{kInfinity, 1}, {kInfinity, -1}})), 0x7ff8000000000000U);
  EXPECT_EQ(bits_of(exact({{kInfinity, 0}})), 0x7ff8000000000000U);
  EXPECT_EQ(bits_of(exact({{-std::nan("7"), 1}})), 0x7ff8000000000000U);
}

template <class Real>
class ExactSumOf : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(ExactSumOf, Reals, );

// A fused multiply-add is a correctly rounded dot of length two.
TYPED_TEST(ExactSumOf, AgreesWithFusedMultiplyAdd) {
  using Real = TypeParam;
  std::mt19937_64 random(1);
  const auto any = [&] {
    return detail::bit_cast<Real>(static_cast<typename detail::Format<Real>::Bits>(random()));
  };
  for (int trial = 0; trial < 100000; ++trial) {
    const Real x = any();
    const Real y = any();
    const Real z = trial % 2 == 0 ? any() : -(x * y);
    const Real fused = std::fma(x, y, z);
    const Real sum = exact<Real>({{x, y}, {z, 1}});
    ASSERT_TRUE(sum == fused || (std::isnan(sum) && std::isnan(fused)))
        << std::hexfloat << x << " * " << y << " + " << z;
  }
}

TYPED_TEST(ExactSumOf, ShardsAddedAsIntegersRoundToTheSameBits) {
  HardSums<TypeParam> sums(2);
  for (int trial = 0; trial < 5000; ++trial) {
    const Pairs<TypeParam> pairs = sums.next();
    ExactSum<TypeParam> shards[3] = {};
    for (const auto& [x, y] : pairs) shards[sums.between(0, 2)].add(x, y);
    for (int w = 0; w < ExactSum<TypeParam>::kWords; ++w) {
      shards[0].words[w] += shards[1].words[w] + shards[2].words[w];
    }
    ASSERT_EQ(bits_of(shards[0].round()), bits_of(exact(pairs))) << "trial " << trial;
  }
}

TYPED_TEST(ExactSumOf, HasHeadroomForAMillionFullShards) {
  const TypeParam all_ones = std::nextafter(TypeParam{2}, TypeParam{0});
  ExactSum<TypeParam> shard{};
  for (int adds = 1; adds <= 5000; ++adds) {
    shard.add(all_ones, all_ones);
    ExactSum<TypeParam> total = shard;
    for (std::int64_t& word : total.words) {
      ASSERT_FALSE(__builtin_mul_overflow(word, 1 << 20, &word)) << "after " << adds;
    }
    ASSERT_EQ(total.round(), std::ldexp(shard.round(), 20));
  }
}

}  // namespace
}  // namespace dotbench::test
