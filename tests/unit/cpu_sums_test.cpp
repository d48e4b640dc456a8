// sum, asum and nrm2 on the CPU, and their exact twins.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cfenv>

#include "cpu_modules.hpp"
#include "support/hard_roots.hpp"
#include "support/sum_cases.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace dotbench::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

template <class T>
View<T> view_of(const std::vector<T>& values) {
  return {values.data(), static_cast<Index>(values.size())};
}

template <class T, class Sum, class Real>
void expect_right_totals() {
  const std::vector<T> buffer = small_integers<T>();
  for (const View<T>& x : views_into(buffer.data())) {
    SCOPED_TRACE(x.size());
    const Totals whole = expected_totals<Real>(x, std::nullopt);
    EXPECT_EQ(numbers_in<Sum>({cpu::sum<T, Sum>(x)}), whole.sums);
    EXPECT_EQ(numbers_in<Sum>({cpu::exact_sum<T, Sum>(x)}), whole.sums);
    EXPECT_EQ((cpu::asum<T, Real>(x)), whole.asums[0]);
    EXPECT_EQ((cpu::exact_asum<T, Real>(x)), whole.asums[0]);
    EXPECT_EQ((cpu::nrm2<T, Real>(x)), whole.norms[0]);
    EXPECT_EQ((cpu::exact_nrm2<T, Real>(x)), whole.norms[0]);
    for (int axis = 0; axis < x.layout().rank; ++axis) {
      SCOPED_TRACE(axis);
      const auto along = [&](auto zero, void (*call)(const View<T>&, int, decltype(zero)*, int)) {
        std::vector results(result_count(x, axis), detail::not_a_number<decltype(zero)>());
        call(x, axis, results.data(), 2);
        return numbers_in(results);
      };
      const Totals each = expected_totals<Real>(x, axis);
      EXPECT_EQ(along(Sum{}, cpu::sum), each.sums);
      EXPECT_EQ(along(Sum{}, cpu::exact_sum), each.sums);
      EXPECT_EQ(along(Real{}, cpu::asum), each.asums);
      EXPECT_EQ(along(Real{}, cpu::exact_asum), each.asums);
      EXPECT_EQ(along(Real{}, cpu::nrm2), each.norms);
      EXPECT_EQ(along(Real{}, cpu::exact_nrm2), each.norms);
    }
  }
}

TEST(CpuSums, AreRightForEveryViewAndAxisOfFloats) { expect_right_totals<float, float, float>(); }
TEST(CpuSums, AreRightForDoubles) { expect_right_totals<double, double, double>(); }
TEST(CpuSums, AreRightForHalves) { expect_right_totals<Half, float, float>(); }
TEST(CpuSums, AreRightForBFloat16InDouble) { expect_right_totals<BFloat16, double, double>(); }
TEST(CpuSums, AreRightForComplexFloats) {
  expect_right_totals<Complex<float>, Complex<float>, float>();
}
TEST(CpuSums, AreRightForComplexDoubles) {
  expect_right_totals<Complex<double>, Complex<double>, double>();
}

// Tiles end inside the runs, and so do the planes of the view.
TEST(CpuSums, AreRightForShortRunsOfEveryLength) {
  const std::vector<float> buffer = small_integers<float>();
  for (Index run = 2; run <= 17; ++run) {
    for (const Index step : {run + 1, -run - 2}) {
      const View<float> x(buffer.data(), kBufferSize, 20000, {5, 701, run}, {30000, step, 1});
      const Totals whole = expected_totals<float>(x, std::nullopt);
      EXPECT_EQ(cpu::sum(x), whole.sums[0]) << run << ", " << step;
      EXPECT_EQ(cpu::asum(x), whole.asums[0]) << run << ", " << step;
    }
  }
}

TEST(CpuSums, GiveTheSameBitsForAnyNumberOfThreads) {
  std::vector<double> x(600006);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::sin(i);
  const auto results = [&](int threads) {
    std::vector<double> sums(6);
    cpu::sum(View(x.data(), 600006, 0, {6, 100001}, {100001, 1}), 1, sums.data(), threads);
    sums.insert(sums.end(), {cpu::sum(view_of(x), threads), cpu::asum(view_of(x), threads),
                             cpu::nrm2(view_of(x), threads)});
    return sums;
  };
  for (const int threads : {2, 3, 7}) EXPECT_EQ(results(threads), results(1)) << threads;
}

TEST(CpuSums, RefuseAnAxisThatTheViewLacks) {
  float x[6] = {};
  for (const int axis : {-1, 2}) {
    EXPECT_THAT(
        [&] {
          cpu::sum(View<float>(x, 6, 0, {2, 3}, {3, 1}), axis, x);
        },
        ThrowsMessage<LayoutError>(HasSubstr("no dimension " + std::to_string(axis))));
  }
}

TEST(CpuSums, KeepAnInfinitePartFromTheOther) {
  const float infinity = std::numeric_limits<float>::infinity();
  const std::vector<Complex<float>> x = {{infinity, 1}, {2, 3}};
  EXPECT_THAT(numbers_in<Complex<float>>({cpu::sum(view_of(x)), cpu::exact_sum(view_of(x))}),
              testing::ElementsAre(infinity, 4, infinity, 4));
}

TEST(CpuSums, DoNotRoundTheMagnitudeOfAComplexNumber) {
  const std::vector<Complex<float>> x = {{1, -0x1p-24F}, {0x1p-80F, 0}};
  EXPECT_EQ(cpu::exact_asum(view_of(x)), 1 + 0x1p-23F);
}

TEST(CpuSums, AddFloatsInDoubleForADoubleResult) {
  const std::vector<float> x = {0x1p127F, 0x1p127F, 0x1p90F};
  EXPECT_EQ((cpu::sum<float, double>(view_of(x))), 0x1p128 + 0x1p90);
  HardSums<float> sums(4);
  for (int trial = 0; trial < 20000; ++trial) {
    const std::vector<float> hard = hard_values(sums);
    ASSERT_EQ(bits_of(cpu::exact_sum<float, double>(view_of(hard))),
              bits_of(fixed_point_sum<double>(hard)))
        << "trial " << trial;
  }
}

TEST(CpuSums, SettleATieOfDoublesInTheFastPass) {
  detail::ProvenValueSum sum{};
  for (const double value : {1 + 0x1p-52, 0x1p-53}) sum.add(value, {});
  double rounded = 0;
  EXPECT_TRUE(sum.round(rounded));
  EXPECT_EQ(rounded, 1 + 0x1p-51);
}

TEST(CpuSums, AreExactInAnotherRoundingMode) {
  const std::vector<double> x = {1, 0x1p-60};
  ASSERT_EQ(std::fesetround(FE_UPWARD), 0);
  const std::vector<double> results = {cpu::exact_sum(view_of(x)), cpu::exact_asum(view_of(x)),
                                       cpu::exact_nrm2(view_of(x))};
  ASSERT_EQ(std::fesetround(FE_TONEAREST), 0);
  EXPECT_THAT(results, testing::Each(1));
}

#ifdef __x86_64__
TEST(CpuSums, WidenSubnormalsThatTheProcessorReadsAsZero) {
  const std::vector<float> x = {0x3p-149F, -0x4p-149F};
  const unsigned usual = _mm_getcsr();
  _mm_setcsr(usual | 0x8040U);
  const std::vector<double> results = {cpu::exact_sum<float, double>(view_of(x)),
                                       cpu::exact_asum<float, double>(view_of(x)),
                                       cpu::exact_nrm2<float, double>(view_of(x))};
  _mm_setcsr(usual);
  EXPECT_THAT(results, testing::ElementsAre(-0x1p-149, 0x7p-149, 0x5p-149));
}
#endif

template <class Real>
class CpuRealSums : public testing::Test {};

using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(CpuRealSums, Reals, );

TYPED_TEST(CpuRealSums, ExactSumsAgreeWithFixedPointOnHardValues) {
  HardSums<TypeParam> sums(1);
  for (int trial = 0; trial < 50000; ++trial) {
    const std::vector<TypeParam> x = hard_values(sums);
    // Sixteen apart, they all fall into one lane.
    const std::size_t gap = trial % 2 == 0 ? 1 : 16;
    std::vector<TypeParam> spread(x.size() * gap);
    for (std::size_t i = 0; i < x.size(); ++i) spread[i * gap] = x[i];
    ASSERT_EQ(bits_of(cpu::exact_sum(view_of(spread))), bits_of(fixed_point_sum<TypeParam>(x)))
        << "trial " << trial;
    ASSERT_EQ(bits_of(cpu::exact_asum(view_of(spread))),
              bits_of(fixed_point_sum<TypeParam>(x, true)))
        << "trial " << trial;
  }
}

TYPED_TEST(CpuRealSums, NormsAreExactOrCloseAHairFromATie) {
  using Limits = std::numeric_limits<TypeParam>;
  HardRoots<TypeParam> roots(3);
  for (int trial = 0; trial < 20000; ++trial) {
    const auto [x, norm] = roots.next();
    ASSERT_EQ(cpu::exact_nrm2(view_of(x)), norm) << "trial " << trial;
    if (norm >= Limits::max()) continue;
    // At most 16 additions in a lane and 5 between lanes, whose error the root halves.
    ASSERT_NEAR(cpu::nrm2(view_of(x)), norm, 7 * Limits::epsilon() * norm + Limits::denorm_min())
        << "trial " << trial;
  }
}

TYPED_TEST(CpuRealSums, NormsNeitherOverflowNorUnderflow) {
  for (const int e : exponents_of_3_4_5<TypeParam>()) {
    const std::vector x = {std::ldexp(TypeParam{3}, e), std::ldexp(TypeParam{-4}, e)};
    ASSERT_EQ(cpu::nrm2(view_of(x)), std::ldexp(TypeParam{5}, e)) << e;
    ASSERT_EQ(cpu::exact_nrm2(view_of(x)), std::ldexp(TypeParam{5}, e)) << e;
  }
}

TYPED_TEST(CpuRealSums, NormsPassOnInfinityAndNan) {
  using Limits = std::numeric_limits<TypeParam>;
  const std::vector<TypeParam> x = {Limits::max(), Limits::max(), -Limits::infinity(),
                                    Limits::quiet_NaN()};
  for (const Index size : {2, 3}) {
    EXPECT_EQ(cpu::nrm2(View(x.data(), size)), Limits::infinity());
    EXPECT_EQ(cpu::exact_nrm2(View(x.data(), size)), Limits::infinity());
  }
  EXPECT_EQ(cpu::nrm2(View(x.data(), 1)), Limits::max());
  EXPECT_TRUE(std::isnan(cpu::nrm2(view_of(x))));
  EXPECT_EQ(bits_of(cpu::exact_nrm2(view_of(x))), bits_of(Limits::quiet_NaN()));
}

}  // namespace
}  // namespace dotbench::test
