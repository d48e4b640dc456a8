// The CPU's fixed-point pass over long inputs, against an ExactSum that takes one term at a time.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>

#include "cpu_modules.hpp"
#include "support/sum_cases.hpp"

namespace dotbench::test {
namespace {

template <class T>
View<T> view_of(const std::vector<T>& values) {
  return {values.data(), static_cast<Index>(values.size())};
}

// Of any sign and exponent, subnormals included.
template <class Real>
std::vector<Real> any_finite(Index count, std::mt19937_64& random) {
  std::vector<Real> values;
  while (static_cast<Index>(values.size()) < count) {
    using Bits = typename detail::Format<Real>::Bits;
    const auto value = detail::bit_cast<Real>(static_cast<Bits>(random()));
    if (std::isfinite(value)) values.push_back(value);
  }
  return values;
}

template <class Real>
std::vector<std::int64_t> words_of(ExactSum<Real> sum) {
  detail::FixedPoint<Real>::carry(sum.words);
  return {std::begin(sum.words), std::end(sum.words)};
}

template <class Real>
void expect_same_words(const std::vector<Real>& x, const std::vector<Real>& y) {
  ExactSum<Real> expected{};
  for (std::size_t i = 0; i < x.size(); ++i) expected.add(x[i], y[i]);
  EXPECT_EQ(words_of(cpu::exact_partial(view_of(x), view_of(y))), words_of(expected)) << x.size();
}

template <class Real>
struct CpuFixedPoint : testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(CpuFixedPoint, Reals, );

TYPED_TEST(CpuFixedPoint, KeepsEveryBitOfEveryProduct) {
  using Real = TypeParam;
  std::mt19937_64 random(1);
  for (const Index count : {127, 128, 259, 8193, 40001}) {
    std::vector<Real> x = any_finite<Real>(count, random);
    const std::vector<Real> y = any_finite<Real>(count, random);
    expect_same_words(x, y);
    x[count / 2] = std::numeric_limits<Real>::infinity();
    x[count - 1] = std::numeric_limits<Real>::quiet_NaN();
    expect_same_words(x, y);
  }
}

TYPED_TEST(CpuFixedPoint, HoldsManyOfTheLargestProductsOfABin) {
  using Real = TypeParam;
  for (int halvings = 0; halvings < 8; ++halvings) {
    const Real largest = std::numeric_limits<Real>::max();
    for (const Real sign : {1, -1}) {
      expect_same_words(std::vector(20000, std::ldexp(sign * largest, -halvings)),
                        std::vector(20000, largest));
    }
  }
}

TYPED_TEST(CpuFixedPoint, LeavesWhatDoesNotCancelInASum) {
  using Real = TypeParam;
  std::mt19937_64 random(2);
  for (const Real left : any_finite<Real>(60, random)) {
    std::vector<Real> x = any_finite<Real>(1001, random);
    for (int i = 0; i < 1001; ++i) x.push_back(-x[i]);
    x.push_back(left);
    std::shuffle(x.begin(), x.end(), random);
    EXPECT_EQ(cpu::exact_sum(view_of(x)), left);
    std::vector<Complex<Real>> pairs;
    for (const Real value : x) pairs.push_back({value, -value});
    EXPECT_THAT(numbers_in<Complex<Real>>({cpu::exact_sum(view_of(pairs))}),
                testing::ElementsAre(left, -left));
  }
}

// Its last term is all that is left of each part.
TYPED_TEST(CpuFixedPoint, GivesEachProductOfComplexNumbersItsSign) {
  using Real = TypeParam;
  std::mt19937_64 random(3);
  const std::vector<Real> parts = any_finite<Real>(1200, random);
  std::vector<Complex<Real>> x;
  std::vector<Complex<Real>> y;
  for (int i = 0; i < 1200; i += 4) {
    x.insert(x.end(), {{parts[i], parts[i + 1]}, {-parts[i], -parts[i + 1]}});
    y.insert(y.end(), 2, {parts[i + 2], parts[i + 3]});
  }
  x.push_back({2, 3});
  y.push_back({5, 7});
  EXPECT_THAT(numbers_in<Complex<Real>>({cpu::exact_dot(view_of(x), view_of(y)),
                                         cpu::exact_dotc(view_of(x), view_of(y))}),
              testing::ElementsAre(-11, 29, 31, -1));
}

TYPED_TEST(CpuFixedPoint, IsNotNeededForAVectorTimesItsConjugate) {
  using Real = TypeParam;
  std::vector<Real> parts(2002);
  for (int i = 0; i < 2002; ++i) parts[i] = static_cast<Real>(std::sin(i));
  std::vector<Complex<Real>> x;
  std::vector<Complex<Real>> conjugate;
  for (int i = 0; i < 2002; i += 2) {
    x.push_back({parts[i], parts[i + 1]});
    conjugate.push_back({parts[i], -parts[i + 1]});
  }
  std::atomic<bool> fell_back{false};
  const auto dot = [&](const std::vector<Complex<Real>>& y, bool conjugates) {
    const detail::host::Exact exact{&fell_back};
    return numbers_in<Complex<Real>>(
        {detail::host::dot(exact, view_of(x), view_of(y), conjugates, 1)});
  };
  const std::vector<double> squares = {cpu::exact_dot(view_of(parts), view_of(parts)), 0};
  std::vector<Complex<Real>> copy = x;
  EXPECT_EQ(dot(x, true), squares);
  EXPECT_EQ(dot(copy, true), squares);
  EXPECT_EQ(dot(conjugate, false), squares);
  EXPECT_FALSE(fell_back);

  copy.back().im = 0;
  EXPECT_EQ(dot(copy, true)[1], -x.back().re * x.back().im);
  EXPECT_NE(dot(x, false)[1], 0);
}

}  // namespace
}  // namespace dotbench::test
