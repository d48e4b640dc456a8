#include <gtest/gtest.h>

#include <vector>

#include "dotbench/core/single_sum.hpp"
#include "support/hard_sums.hpp"

namespace dotbench::test {
namespace {

using detail::SingleSum;

struct Tally {
  int decided = 0;
  int wrong = 0;
};

constexpr int kTrials = 100000;

// Half of the sums are spread over several accumulators and merged, as threads would.
template <bool kShortFactors>
Tally run_hard_sums(float exposure_scale) {
  HardSums<float> sums(3);
  Tally tally;
  for (int trial = 0; trial < kTrials; ++trial) {
    Pairs<float> pairs = sums.next_for_single();
    const auto shorten = [](float& x) { x = detail::bit_cast<float>(bits_of(x) & ~0xfffU); };
    const int threads = trial % 2 == 0 ? 1 : sums.between(2, 8);
    std::vector<SingleSum<kShortFactors>> partial(threads);
    for (auto& [x, y] : pairs) {
      if (kShortFactors) {
        shorten(x);
        shorten(y);
      }
      partial[sums.between(0, threads - 1)].add(x, y);
    }
    for (int t = threads - 1; t > 0; --t) partial[sums.between(0, t - 1)].merge(partial[t]);
    partial[0].exposure *= exposure_scale;
    float rounded = 0;
    if (!partial[0].round(rounded)) continue;
    ++tally.decided;
    tally.wrong += bits_of(rounded) != bits_of(unrounded(pairs).round()) ? 1 : 0;
  }
  return tally;
}

TEST(SingleSum, IsRightWheneverItDecides) {
  for (const Tally tally : {run_hard_sums<false>(1), run_hard_sums<true>(1)}) {
    EXPECT_EQ(tally.wrong, 0);
    EXPECT_GT(tally.decided, kTrials / 10);
    EXPECT_LT(tally.decided, kTrials * 9 / 10);
  }
}

// The radius is eight times the loss, so a sixteenth of it is just too little.
TEST(SingleSum, TheSameInputsCatchAWeakenedBound) {
  EXPECT_GT(run_hard_sums<true>(0.0625F).wrong, 100);
}

TEST(SingleSum, SettlesAnExactZeroAndAnExactTie) {
  SingleSum<false> sum{};
  sum.add(0.1F, 0.7F);
  sum.add(0.0F, -7.0F);
  sum.add(-0.7F, 0.1F);
  float rounded = -1;
  EXPECT_TRUE(sum.round(rounded));
  EXPECT_EQ(bits_of(rounded), 0U);

  sum.add(1.0F, 1.0F);
  sum.add(0x1p-12F, 0x1p-12F);
  EXPECT_TRUE(sum.round(rounded));
  EXPECT_EQ(rounded, 1.0F);
}

TEST(SingleSum, DeclinesWhenProductsUnderflowOrOverflow) {
  for (const float factor : {0x1p-76F, 0x1p64F}) {
    SingleSum<false> sum{};
    for (int i = 0; i < 8; ++i) sum.add(factor, factor);
    float rounded = 0;
    EXPECT_FALSE(sum.round(rounded)) << factor;
  }
}

// A plain float would stay at 1.
TEST(SingleSum, ItsExposureKeepsGrowingWhenEachStepIsTooSmallToCount) {
  SingleSum<false> sum{0, 0, 0x1p-25F, 1};
  for (int i = 0; i < 1024; ++i) sum.add(0.0F, detail::One{});
  EXPECT_GE(sum.exposure, 1 + 1024 * 0x1p-25F);
}

}  // namespace
}  // namespace dotbench::test
