#include <gtest/gtest.h>

#include <vector>

#include "dotbench/core/proven_sum.hpp"
#include "support/hard_sums.hpp"

namespace dotbench::test {
namespace {

using detail::ProvenSum;

struct Tally {
  int decided = 0;
  int declined = 0;
  int wrong = 0;
};

// Half of the sums are spread over several accumulators and merged, as threads would.
template <class Real>
Tally run_hard_sums(double exposure_scale) {
  HardSums<Real> sums(3);
  Tally tally;
  for (int trial = 0; trial < 100000; ++trial) {
    const Pairs<Real> pairs = sums.next();
    const int threads = trial % 2 == 0 ? 1 : sums.between(2, 8);
    std::vector<ProvenSum> partial(threads);
    for (const auto& [x, y] : pairs) partial[sums.between(0, threads - 1)].add(x, y);
    for (int t = threads - 1; t > 0; --t) partial[sums.between(0, t - 1)].merge(partial[t]);
    partial[0].exposure *= exposure_scale;
    Real rounded = 0;
    if (partial[0].round(rounded)) {
      ++tally.decided;
      tally.wrong += bits_of(rounded) != bits_of(unrounded(pairs).round()) ? 1 : 0;
    } else {
      ++tally.declined;
    }
  }
  return tally;
}

template <class Real>
class ProvenSumOf : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(ProvenSumOf, Reals, );

TYPED_TEST(ProvenSumOf, IsRightWheneverItDecides) {
  const Tally tally = run_hard_sums<TypeParam>(1);
  EXPECT_EQ(tally.wrong, 0);
  EXPECT_GT(tally.decided, 10000);
  EXPECT_GT(tally.declined, 10000);
}

// The radius is four times the loss, so an eighth of it is just too little.
TYPED_TEST(ProvenSumOf, TheSameInputsCatchAWeakenedBound) {
  EXPECT_GT(run_hard_sums<TypeParam>(0.125).wrong, 100);
}

TEST(ProvenSum, SettlesAnExactZeroAndAnExactFloatTie) {
  ProvenSum zero{};
  zero.add(3.0, 5.0);
  zero.add(0.0, -7.0);
  zero.add(-5.0, 3.0);
  double rounded = -1;
  EXPECT_TRUE(zero.round(rounded));
  EXPECT_EQ(bits_of(rounded), 0U);

  ProvenSum tie{};
  tie.add(1.0F, 1.0F);
  tie.add(0x1p-12F, 0x1p-12F);
  float narrow = 0;
  EXPECT_TRUE(tie.round(narrow));
  EXPECT_EQ(narrow, 1.0F);
}

TEST(ProvenSum, DeclinesWhenProductsUnderflowToZero) {
  ProvenSum sum{};
  for (int i = 0; i < 8; ++i) sum.add(0x1p-538, 0x1p-538);
  double rounded = 0;
  EXPECT_FALSE(sum.round(rounded));
}

TEST(ProvenSum, DoesNotRoundTwiceOnTheWayToFloat) {
  EXPECT_EQ(detail::round_sum<float>(1 + 0x1p-24, 0x1p-80), 1 + 0x1p-23F);
  EXPECT_EQ(detail::round_sum<float>(1 + 0x3p-24, -0x1p-80), 1 + 0x1p-23F);
  EXPECT_EQ(detail::round_sum<float>(-1 - 0x1p-24, 0x1p-80), -1.0F);
}

}  // namespace
}  // namespace dotbench::test
