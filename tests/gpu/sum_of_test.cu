// Sums of the user's own terms.
#include <gmock/gmock.h>

#include "dotbench/gpu.cuh"
#include "gpu/library_fixture.cuh"
#include "support/hard_sums.hpp"

namespace dotbench::test {
namespace {

using testing::Each;
using testing::ElementsAre;

using SumOf = LibraryFixture;

struct CountedPosition {
  int* runs;
  __device__ float operator()(Index i) const {
    atomicAdd(&runs[i], 1);
    return static_cast<float>(i);
  }
};

TEST_F(SumOf, RunsEachTermOnceAndAddsFloatsInDouble) {
  for (const Index count : {0, 1, 255, 1025, 40001, 3000017}) {
    const GpuVector<int> runs(count + 1, 0);
    const GpuVector<double> result(1, 77);
    gpu::sum_of(count, CountedPosition{runs.data()}, result.data(), scratch(), stream());
    std::vector<int> expected(count, 1);
    expected.push_back(0);
    EXPECT_EQ(runs.read(), expected);
    EXPECT_THAT(result.read(), ElementsAre(count * (count - 1) / 2));
  }
}

TEST_F(SumOf, RefusesANegativeCount) {
  const GpuVector<double> result(1, 77);
  EXPECT_THROW(gpu::sum_of(-1, CountedPosition{}, result.data(), scratch(), stream()), LayoutError);
}

struct Doubled {
  double* x;
  __device__ double operator()(Index i) const { return x[i] *= 2; }
};

// Backwards, so that it reads what another block wrote.
struct ReadBack {
  const double* last;
  __device__ double operator()(Index i) const { return last[-i]; }
};

// The counts suit a lone block, a collector and spare blocks.
TEST_F(SumOf, ExactUpdatesOnceAndSeesItsWritesInTheSecondPass) {
  constexpr int kCalls = 50;
  for (const Index count : {900, 20001, 1000003}) {
    const GpuVector<double> hard(cancelling_to(5, count)), easy(count, 1), results(2 * kCalls, 77);
    std::vector<double> expected;
    for (int call = 1; call <= kCalls; ++call) {
      for (double* x : {hard.data(), easy.data()}) {
        gpu::exact_sum_of(count, Doubled{x}, ReadBack{x + count - 1},
                          results.data() + expected.size(), scratch(), stream());
        expected.push_back(std::ldexp(x == hard.data() ? 5 : count, call));
      }
    }
    EXPECT_EQ(fallbacks(), kCalls) << count;
    EXPECT_EQ(results.read(), expected) << count;
    EXPECT_THAT(easy.read(), Each(std::ldexp(1, kCalls))) << count;
  }
}

template <class T>
struct StoredProduct {
  const Product<T>* products;
  __device__ Product<T> operator()(Index i) const { return products[i]; }
};

TEST_F(SumOf, MultipliesComplexProducts) {
  const GpuVector<Product<Complex<float>>> products(5, {{1, 2}, {3, 4}});
  const GpuVector<Complex<float>> result(1, {});
  gpu::sum_of(5, StoredProduct<Complex<float>>{products.data()}, result.data(), scratch(),
              stream());
  EXPECT_EQ(result.read()[0].re, -25);
  EXPECT_EQ(result.read()[0].im, 50);
}

template <class Real>
class ExactSumOf : public LibraryFixture {};

using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(ExactSumOf, Reals, );

TYPED_TEST(ExactSumOf, DoesNotRoundProducts) {
  constexpr Index kCount = 2000, kLength = 64;
  HardSums<TypeParam> sums(9);
  std::vector<Product<TypeParam>> products(kCount * kLength);
  std::vector<TypeParam> expected;
  for (Index r = 0; r < kCount; ++r) {
    const Pairs<TypeParam> pairs = sums.next();
    Index at = r * kLength;
    for (const auto& [x, y] : pairs) products[at++] = {x, y};
    expected.push_back(unrounded(pairs).round());
  }
  const GpuVector stored(products);
  const GpuVector<TypeParam> results(kCount, 77);
  for (Index r = 0; r < kCount; ++r) {
    const StoredProduct<TypeParam> term{stored.data() + r * kLength};
    gpu::exact_sum_of(kLength, term, term, results.data() + r, this->scratch(), this->stream());
  }
  const std::vector<TypeParam> got = results.read();
  for (Index r = 0; r < kCount; ++r) ASSERT_EQ(bits_of(got[r]), bits_of(expected[r])) << r;
  const Index fell_back = this->fallbacks();
  EXPECT_GT(fell_back, 0);
  EXPECT_LT(fell_back, kCount);
}

}  // namespace
}  // namespace dotbench::test
