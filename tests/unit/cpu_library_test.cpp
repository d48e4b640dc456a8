// What `dotbench check` cannot see through the variant table: the public calls and their errors.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "cpu_modules.hpp"

namespace dotbench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class T>
View<T> view_of(const std::vector<T>& values) {
  return {values.data(), static_cast<Index>(values.size())};
}

std::vector<float> random_floats(std::size_t size, unsigned seed) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> values(size);
  for (float& value : values) value = uniform(engine);
  return values;
}

TEST(CpuLibrary, GivesTheSameBitsForAnyNumberOfThreads) {
  const std::vector<float> x = random_floats(1200006, 1);
  const std::vector<float> y = random_floats(1200006, 2);
  const auto results = [&](int threads) {
    std::vector<float> sums(6);
    const View<float> rows_x(x.data(), 1200006, 0, {6, 200001}, {200001, 1});
    const View<float> rows_y(y.data(), 1200006, 0, {6, 200001}, {200001, 1});
    cpu::batched(rows_x, rows_y, sums.data(), threads);
    sums.push_back(cpu::dot(view_of(x), view_of(y), threads));
    sums.push_back(cpu::dot<float>({x.data(), 400000, 3}, {y.data(), 400000, 2}, threads));
    return sums;
  };
  for (const int threads : {0, 2, 3, 7}) EXPECT_EQ(results(threads), results(1)) << threads;
}

// NaN lies between the elements and around them.
template <class Real>
void expect_right_strided_dots() {
  for (const auto& [x_stride, y_stride] : {std::pair{2, 2}, {3, 3}, {1, 2}, {-3, 5}, {-2, -2}}) {
    for (const Index size : {0, 1, 31, 32, 65, 8193, 70001}) {
      std::vector<Real> x(10 * size + 64, std::nanf("")), y(x);
      Real* const first_x = &x[5 * size + 1];
      Real* const first_y = &y[5 * size + 2];
      Real expected = 0;
      for (Index i = 0; i < size; ++i) {
        first_x[i * x_stride] = static_cast<Real>(i % 7 - 3);
        first_y[i * y_stride] = static_cast<Real>(i % 14 - 5);
        expected += first_x[i * x_stride] * first_y[i * y_stride];
      }
      EXPECT_EQ(cpu::dot<Real>({first_x, size, x_stride}, {first_y, size, y_stride}), expected)
          << size << " elements at strides " << x_stride << " and " << y_stride;
    }
  }
}

TEST(CpuLibrary, AStridedDotAddsOnlyItsOwnElements) {
  expect_right_strided_dots<float>();
  expect_right_strided_dots<double>();
}

TEST(CpuLibrary, ReportsTheFirstIndexOutOfRangeWithoutReadingIt) {
  const std::vector<float> x(300000, 1);
  const std::vector<float> y = {1, 2, 3};
  for (const Index bad : {Index{0}, Index{4}, INT64_MIN, INT64_MAX}) {
    std::vector<std::int64_t> index(x.size(), 3);
    index[250000] = index[290000] = bad;
    const auto message =
        ThrowsMessage<LayoutError>(HasSubstr("index[250000] is " + std::to_string(bad)));
    EXPECT_THAT([&] { cpu::gather(view_of(x), view_of(y), view_of(index), 1, 2); }, message);
    EXPECT_THAT([&] { cpu::exact_gather(view_of(x), view_of(y), view_of(index), 1, 2); }, message);
  }
}

TEST(CpuLibrary, NamesTheDimensionThatDoesNotFit) {
  const std::vector<float> data(12, 1);
  const View<float> wide(data.data(), 12, 0, {2, 3}, {3, 1});
  const View<float> wider(data.data(), 12, 0, {2, 4}, {4, 1});
  float result[8];
  const auto message = ThrowsMessage<LayoutError>(HasSubstr("dimension 1 of x has length 3"));
  EXPECT_THAT([&] { cpu::dot(wide, wider); }, message);
  EXPECT_THAT([&] { cpu::exact_batched(wide, wider, result); }, message);
  EXPECT_THAT([&] { cpu::gemm(wide, wider, result); }, message);
  EXPECT_THROW(cpu::iamax(wide), LayoutError);
}

TEST(CpuLibrary, MultipliesMatricesOfMixedOrder) {
  const std::vector<float> data = {1, 2, 3, 4, 5, 6};
  std::vector<float> result(4);
  cpu::gemm<float>({data.data(), 6, 0, {2, 3}, {3, 1}}, {data.data(), 6, 0, {3, 2}, {1, 3}},
                   result.data());
  EXPECT_THAT(result, ElementsAre(14, 32, 32, 77));
}

TEST(CpuLibrary, ConjugatesXAndNotY) {
  const std::vector<Complex<float>> x = {{1, 2}};
  const std::vector<Complex<float>> y = {{3, 4}};
  EXPECT_EQ(cpu::dot(view_of(x), view_of(y)).im, 10);
  EXPECT_EQ(cpu::dotc(view_of(x), view_of(y)).im, -2);
  EXPECT_EQ(cpu::exact_dotc(view_of(x), view_of(y)).im, -2);
}

TEST(CpuLibrary, FindsTheFirstNumberAfterManyTilesOfNan) {
  for (const float number : {0.0F, 2.0F, std::numeric_limits<float>::infinity()}) {
    std::vector<float> x(200000, std::nanf(""));
    EXPECT_EQ(cpu::iamin(view_of(x)), 1);
    x[70001] = x[70002] = x[199999] = -number;
    EXPECT_EQ(cpu::iamax(view_of(x), 2), 70002);
    EXPECT_EQ(cpu::iamin(view_of(x), 2), 70002);
  }
}

TEST(CpuLibrary, ShardsAddedAsIntegersGiveTheExactDot) {
  const std::vector<float> x = random_floats(100000, 3);
  const std::vector<float> y = random_floats(100000, 4);
  ExactSum<float> total{};
  for (Index shard = 0; shard < 4; ++shard) {
    const ExactSum<float> part =
        cpu::exact_partial<float>({&x[shard], 25000, 4}, {&y[shard], 25000, 4});
    for (int w = 0; w < total.kWords; ++w) total.words[w] += part.words[w];
  }
  EXPECT_EQ(total.round(), cpu::exact_dot(view_of(x), view_of(y)));
}

TEST(CpuLibrary, ReadsEveryHalfAsItsValue) {
  const std::vector<Half> ones(9, Half{0x3c00});
  for (int bits = 0; bits < 0x10000; ++bits) {
    const int field = bits >> 10 & 31;
    const int fraction = bits & 1023;
    std::vector<Half> halves(9);  // A group for the vector instruction, and one left over.
    halves[bits % 9].bits = static_cast<std::uint16_t>(bits);
    const float got = cpu::dot(view_of(halves), view_of(ones));
    if (field == 31 && fraction != 0) {
      ASSERT_TRUE(std::isnan(got)) << bits;
      continue;
    }
    const double size = field == 31  ? HUGE_VAL
                        : field == 0 ? std::ldexp(fraction, -24)
                                     : std::ldexp(1024 + fraction, field - 25);
    ASSERT_EQ(got, bits < 0x8000 ? size : -size) << bits;
  }
}

}  // namespace
}  // namespace dotbench
