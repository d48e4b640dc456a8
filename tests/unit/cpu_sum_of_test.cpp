// Sums of the user's own terms on the CPU.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cfenv>
#include <vector>

#include "dotbench/cpu.hpp"
#include "support/hard_sums.hpp"

namespace dotbench::test {
namespace {

using testing::Each;

constexpr Index kLong = 300007;

TEST(CpuSumOf, RunsEachTermOnce) {
  for (const Index count : {Index{0}, Index{1}, Index{2049}, kLong}) {
    std::vector<int> runs(count);
    const auto term = [&](Index i) { return static_cast<double>(i * ++runs[i]); };
    EXPECT_EQ(cpu::sum_of(count, term, 3), count * (count - 1) / 2);
    EXPECT_THAT(runs, Each(1));
  }
}

TEST(CpuSumOf, TakesProductsOfAnyElementType) {
  const Complex<float> sum = cpu::sum_of(5, [](Index) {
    return Product{Complex<float>{1, 2}, Complex<float>{3, 4}};
  });
  EXPECT_EQ(sum.re, -25);
  EXPECT_EQ(sum.im, 50);
  EXPECT_EQ(cpu::sum_of(100000, [](Index) { return Product{Half{0x4000}, Half{0x4200}}; }), 600000);
}

TEST(CpuSumOf, RefusesANegativeCount) {
  EXPECT_THROW(cpu::sum_of(-1, [](Index) { return 1.0; }), LayoutError);
}

// An update that leaves x cancelling to 5, if `hard`. Returns how many terms were read again.
Index expect_one_update(bool hard) {
  std::vector<double> x(kLong);
  x[kLong / 2] = 2.5;
  if (hard)
    x[0] = 0x1p900, x[16] = 0x1p450, x[32] = 1, x[kLong - 3] = -1, x[kLong - 2] = -0x1p900,
    x[kLong - 1] = -0x1p450;
  std::atomic<Index> reread{0};
  const auto again = [&](Index i) {
    ++reread;
    return x[i];
  };
  EXPECT_EQ(cpu::exact_sum_of(
                kLong, [&](Index i) { return x[i] *= 2; }, again, 3),
            5);
  EXPECT_EQ(x[kLong / 2], 5);
  return reread;
}

TEST(CpuExactSumOf, ReadsTermsAgainOnlyIfTheFastPassDeclines) {
  EXPECT_EQ(expect_one_update(false), 0);
  EXPECT_EQ(expect_one_update(true), kLong);
}

TEST(CpuExactSumOf, RunsEachTermOnceWhereThereIsNoFastPass) {
  ASSERT_EQ(std::fesetround(FE_UPWARD), 0);
  EXPECT_EQ(expect_one_update(true), 0);
  ASSERT_EQ(std::fesetround(FE_TONEAREST), 0);
}

template <class Real>
void expect_unrounded_products() {
  HardSums<Real> sums(9);
  for (int trial = 0; trial < 20000; ++trial) {
    const Pairs<Real> pairs = sums.next();
    const auto term = [&](Index i) { return Product{pairs[i].first, pairs[i].second}; };
    ASSERT_EQ(bits_of(cpu::exact_sum_of(pairs.size(), term, term)),
              bits_of(unrounded(pairs).round()))
        << "trial " << trial;
  }
}

TEST(CpuExactSumOf, DoesNotRoundProductsOfFloats) { expect_unrounded_products<float>(); }
TEST(CpuExactSumOf, DoesNotRoundProductsOfDoubles) { expect_unrounded_products<double>(); }

}  // namespace
}  // namespace dotbench::test
