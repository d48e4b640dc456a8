#include <gmock/gmock.h>

#include <any>
#include <cfenv>
#include <list>

#include "cpu_modules.hpp"
#include "support/ragged_cases.hpp"

namespace dotbench::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct OnHost {
  int threads = 0;
  std::list<std::any> arrays;

  template <class T>
  const T* put(const std::vector<T>& values) {
    return std::any_cast<std::vector<T>&>(arrays.emplace_back(values)).data();
  }

  template <class Real, class Call>
  std::vector<Real> results(std::size_t count, const Call& call) {
    std::vector<Real> values(count, -7);
    call(values.data());
    return values;
  }

  template <class... Arguments>
  void scatter_add(bool exact, const Arguments&... all) const {
    exact ? cpu::exact_scatter_add(all..., threads) : cpu::scatter_add(all..., threads);
  }
  template <class... Arguments>
  void segment_sum(bool exact, const Arguments&... all) const {
    exact ? cpu::exact_segment_sum(all..., threads) : cpu::segment_sum(all..., threads);
  }
  template <class... Arguments>
  void spmv(bool exact, const Arguments&... all) const {
    exact ? cpu::exact_spmv(all..., threads) : cpu::spmv(all..., threads);
  }
};

template <class T>
class CpuRaggedOf : public testing::Test {};
using Elements = testing::Types<float, double, Half, BFloat16>;
TYPED_TEST_SUITE(CpuRaggedOf, Elements);

TYPED_TEST(CpuRaggedOf, PlainCallsAddEveryTermOnce) {
  OnHost place;
  expect_right_on_every_shape<TypeParam>(place, RaggedData::small_integers, false);
}

TYPED_TEST(CpuRaggedOf, ExactCallsRoundOnce) {
  OnHost place;
  expect_right_on_every_shape<TypeParam>(place, RaggedData::normal, true);
  expect_right_on_every_shape<TypeParam>(place, RaggedData::hard, true);
}

TEST(CpuRagged, ExactCallsIgnoreTheRoundingMode) {
  const RaggedCase<double> given({std::vector<Index>(50, 30), 1, true}, RaggedData::normal, 1);
  OnHost place;
  ASSERT_EQ(std::fesetround(FE_UPWARD), 0);
  const auto by_index = scattered<int>(place, given, true, 0);
  const auto by_starts = segmented<int>(place, given, true, 0);
  ASSERT_EQ(std::fesetround(FE_TONEAREST), 0);
  EXPECT_TRUE(same_bits(by_index, given.expected));
  EXPECT_TRUE(same_bits(by_starts, given.expected));
}

TEST(CpuRagged, PlainBitsDoNotDependOnTheThreads) {
  const RaggedCase<double> given({std::vector<Index>(300, 40), 12, true}, RaggedData::normal, 1);
  OnHost one{1, {}};
  OnHost three{3, {}};
  EXPECT_EQ(scattered<int>(one, given, false, 0), scattered<int>(three, given, false, 0));
  EXPECT_EQ(segmented<int>(one, given, false, 0), segmented<int>(three, given, false, 0));
}

TEST(CpuRagged, FollowsStrides) {
  OnHost place;
  expect_strides_are_followed(place);
}

TEST(CpuRagged, ABadIndexOrStartThrowsBeforeAnyResultIsWritten) {
  OnHost place;
  expect_faults_are_reported(place, [](Index count, const auto& call, const char* words) {
    std::vector<float> results(count, -7);
    EXPECT_THAT([&] { call(results.data()); }, ThrowsMessage<LayoutError>(HasSubstr(words)));
    EXPECT_THAT(results, Each(-7));
  });
}

TEST(CpuRagged, RefusesShapesThatDoNotSuit) {
  const float values[4] = {};
  const int zeros[4] = {};
  float results[4];
  const View<float> x(values, 4);
  const auto says = [](const char* words) { return ThrowsMessage<LayoutError>(HasSubstr(words)); };
  EXPECT_THAT([&] { cpu::scatter_add(x, View(zeros, 3), 0, results, 1); }, says("has length 3"));
  EXPECT_THAT([&] { cpu::scatter_add(x, View(zeros, 4), 2, results, 1); }, says("base is 2"));
  EXPECT_THAT([&] { cpu::scatter_add(x, View(zeros, 4), 0, results, -1); }, says("-1 outputs"));
  EXPECT_THAT([&] { cpu::segment_sum(x, View(zeros, 0), 0, results); }, says("no starts"));
  EXPECT_THAT([&] { cpu::segment_sum(x, View(values, 3), View(zeros, 2), 0, results); },
              says("of y has length 3"));
  const CsrMatrix matrix{x, View(zeros, 3), View(zeros, 2)};
  EXPECT_THAT([&] { cpu::spmv(matrix, x, results); }, says("4 values, but 3"));
}

template <class Real>
void expect_the_measure_is_needed() {
  HardSums<Real> hard(5);
  int declined = 0;
  int wrong_without_it = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const Pairs<Real> pairs = hard.next();
    detail::ragged::MeasuredSum<Real> halves[2] = {};
    for (const auto& [x, y] : pairs) halves[trial % 2 * hard.between(0, 1)].add(x, y);
    detail::ragged::MeasuredSum<Real>& sum = halves[0];
    sum.merge(halves[1]);
    const auto expected = bits_of(unrounded(pairs).round());
    Real rounded;
    if (sum.round(rounded)) {
      ASSERT_EQ(bits_of(rounded), expected) << "trial " << trial;
      continue;
    }
    ++declined;
    sum.lost /= 16;
    if (sum.round(rounded) && bits_of(rounded) != expected) ++wrong_without_it;
  }
  EXPECT_LT(declined, 18'000);
  EXPECT_GT(wrong_without_it, 0);
}

TEST(MeasuredSum, IsRightOrDeclinesWhereASmallerRadiusWouldBeWrong) {
  expect_the_measure_is_needed<float>();
  expect_the_measure_is_needed<double>();
}

}  // namespace
}  // namespace dotbench::test
