// The correctly rounded sums and norms on inputs at the edge of the fast pass, bit for bit.
#include <gmock/gmock.h>

#include "dotbench/gpu.cuh"
#include "gpu/library_fixture.cuh"
#include "support/hard_roots.hpp"
#include "support/sum_cases.hpp"

namespace dotbench::test {
namespace {

template <class Real>
class ExactSums : public LibraryFixture {
 protected:
  // Scatters each vector from `next` over a row of zeros. `reduce` then gets the rows one by one,
  // as a row-major matrix, and as a column-major one. The lengths suit a lone block, collectors
  // and spare blocks.
  template <class Out, class Next, class Reduce>
  void expect_same_bits_in_any_layout(const Next& next, const Reduce& reduce) {
    for (const auto& [rows, size] :
         std::vector<std::pair<Index, Index>>{{2000, 300}, {100, 20001}, {40, 600004}}) {
      const Index count = rows, length = size;
      SCOPED_TRACE(length);
      std::vector<Real> by_row(count * length), by_column(by_row);
      std::vector<decltype(bits_of(Out{}))> expected;
      for (Index r = 0; r < count; ++r) {
        const auto [values, answer] = next();
        const Index gap = r % 4 == 0 ? 1 : length / values.size();
        for (std::size_t i = 0; i < values.size(); ++i) {
          by_row[r * length + i * gap] = by_column[i * gap * count + r] = values[i];
        }
        expected.push_back(bits_of<Out>(answer));
      }
      const GpuVector<Real> x(by_row), transposed(by_column);
      const auto expect_from = [&](const char* layout, const auto& queue) {
        const GpuVector<Out> results(count, 77);
        queue(results.data());
        decltype(expected) got;
        for (const Out result : results.read()) got.push_back(bits_of(result));
        EXPECT_EQ(got, expected) << layout;
        const Index fell_back = fallbacks();
        EXPECT_LT(fell_back, count) << layout;
        EXPECT_GT(fell_back, 0) << layout;
      };
      expect_from("alone", [&](Out* results) {
        for (Index r = 0; r < count; ++r)
          reduce(View<Real>(x.data() + r * length, length), results + r, scratch(), stream());
      });
      expect_from("rows", [&](Out* results) {
        reduce(View<Real>(x.data(), count * length, 0, {count, length}, {length, 1}), 1, results,
               scratch(), stream());
      });
      expect_from("columns", [&](Out* results) {
        reduce(View<Real>(transposed.data(), count * length, 0, {length, count}, {count, 1}), 0,
               results, scratch(), stream());
      });
    }
  }

  // Every eighth vector has an infinity, so that the fixed-point pass is sure to run.
  template <class Out, class Reduce>
  void expect_exact_sums(bool magnitudes, const Reduce& reduce) {
    HardSums<Real> sums(1);
    int made = 0;
    const auto next = [&] {
      std::vector<Real> values = hard_values(sums);
      if (++made % 8 == 0) values.push_back(-std::numeric_limits<Real>::infinity());
      return std::pair(values, fixed_point_sum<Out>(values, magnitudes));
    };
    expect_same_bits_in_any_layout<Out>(next, reduce);
  }
};

using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(ExactSums, Reals, );

TYPED_TEST(ExactSums, SumAgreesWithFixedPoint) {
  this->template expect_exact_sums<TypeParam>(false, [](auto&&... all) { gpu::exact_sum(all...); });
}

TYPED_TEST(ExactSums, AsumAgreesWithFixedPoint) {
  this->template expect_exact_sums<TypeParam>(true, [](auto&&... all) { gpu::exact_asum(all...); });
}

TYPED_TEST(ExactSums, NormAgreesWithIntegerArithmeticAHairFromATie) {
  HardRoots<TypeParam> roots(2);
  this->template expect_same_bits_in_any_layout<TypeParam>(
      [&] { return roots.next(); }, [](auto&&... all) { gpu::exact_nrm2(all...); });
}

using ExactSumsOfFloats = ExactSums<float>;

TEST_F(ExactSumsOfFloats, AgreeWithFixedPointInDouble) {
  expect_exact_sums<double>(false, [](auto&&... all) { gpu::exact_sum(all...); });
}

using ExactComplexSums = LibraryFixture;

TEST_F(ExactComplexSums, RedoEachPartWithoutTheOther) {
  const double infinity = std::numeric_limits<double>::infinity();
  std::vector<Complex<double>> values;
  for (const double part : cancelling_to(5, 100000)) values.push_back({1, part});
  values[7].re = infinity;
  const GpuVector<Complex<double>> x(values), result(1, {});
  gpu::exact_sum(x.view(), result.data(), scratch(), stream());
  EXPECT_EQ(fallbacks(), 1);
  EXPECT_THAT(numbers_in(result.read()), testing::ElementsAre(infinity, 5));
}

// 1 + 2^-24 is a tie, and the sum of these squares is its square.
TEST_F(ExactComplexSums, RedoANormFromBothParts) {
  using Numbers = std::vector<Complex<float>>;
  const GpuVector x(Numbers{{1, 0x1p-12F}, {-0x1p-12F, 0x1p-24F}, {0, 0x1p-149F}});
  const GpuVector<float> results(2, 0);
  gpu::exact_nrm2(View(x.data(), 2), results.data(), scratch(), stream());
  gpu::exact_nrm2(x.view(), results.data() + 1, scratch(), stream());
  EXPECT_EQ(fallbacks(), 2);
  EXPECT_THAT(results.read(), testing::ElementsAre(1, 1 + 0x1p-23F));
}

}  // namespace
}  // namespace dotbench::test
