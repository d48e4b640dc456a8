// sum, asum and nrm2 of every type, view and axis, on integers that no order of addition rounds.
#include <gmock/gmock.h>

#include "dotbench/gpu.cuh"
#include "gpu/library_fixture.cuh"
#include "support/sum_cases.hpp"

namespace dotbench::test {
namespace {

template <class T, class Out>
using WholeCall = void (*)(const View<T>&, Out*, gpu::Scratch&, cudaStream_t);
template <class T, class Out>
using AxisCall = void (*)(const View<T>&, int, Out*, gpu::Scratch&, cudaStream_t);

class Sums : public LibraryFixture {
 protected:
  using Answers = std::vector<double> Totals::*;

  template <class T, class Out>
  void expect_whole(WholeCall<T, Out> call, Answers answers) {
    for_views<T>([&](const View<T>& on_gpu, const View<T>& on_host) {
      const GpuVector<Out> result(1, detail::not_a_number<Out>());
      call(on_gpu, result.data(), scratch(), stream());
      EXPECT_EQ(numbers_in(result.read()),
                expected_totals<detail::RealOf<Out>>(on_host, std::nullopt).*answers);
    });
  }

  template <class T, class Out>
  void expect_each_axis(AxisCall<T, Out> call, Answers answers) {
    for_views<T>([&](const View<T>& on_gpu, const View<T>& on_host) {
      for (int axis = 0; axis < on_gpu.layout().rank; ++axis) {
        // The last one must stay as it is.
        const GpuVector<Out> results(result_count(on_host, axis) + 1, detail::not_a_number<Out>());
        call(on_gpu, axis, results.data(), scratch(), stream());
        std::vector<Out> got = results.read();
        EXPECT_THAT(numbers_in<Out>({got.back()}), testing::Each(testing::IsNan()));
        got.pop_back();
        EXPECT_EQ(numbers_in(got), expected_totals<detail::RealOf<Out>>(on_host, axis).*answers)
            << "axis " << axis;
      }
    });
  }

  template <class Real>
  void expect_every_call() {
    expect_whole<Real, Real>(gpu::sum, &Totals::sums);
    expect_whole<Real, Real>(gpu::asum, &Totals::asums);
    expect_whole<Real, Real>(gpu::nrm2, &Totals::norms);
    expect_whole<Real, Real>(gpu::exact_sum, &Totals::sums);
    expect_whole<Real, Real>(gpu::exact_asum, &Totals::asums);
    expect_whole<Real, Real>(gpu::exact_nrm2, &Totals::norms);
    expect_each_axis<Real, Real>(gpu::sum, &Totals::sums);
    expect_each_axis<Real, Real>(gpu::asum, &Totals::asums);
    expect_each_axis<Real, Real>(gpu::nrm2, &Totals::norms);
    expect_each_axis<Real, Real>(gpu::exact_sum, &Totals::sums);
    expect_each_axis<Real, Real>(gpu::exact_asum, &Totals::asums);
    expect_each_axis<Real, Real>(gpu::exact_nrm2, &Totals::norms);
  }

 private:
  template <class T, class Check>
  void for_views(const Check& check) {
    const std::vector<T> values = small_integers<T>();
    const GpuVector<T> copy(values);
    for (const View<T>& x : views_into(values.data())) {
      SCOPED_TRACE(x.size());
      check(View<T>(copy.data() + (x.data() - values.data()), x.layout()), x);
    }
    EXPECT_EQ(fallbacks(), 0);
  }
};

TEST_F(Sums, AreRightForEveryViewAndAxisOfFloats) { expect_every_call<float>(); }
TEST_F(Sums, AreRightForEveryViewAndAxisOfDoubles) { expect_every_call<double>(); }

// A few calls for each other type: every one takes seconds to compile.
TEST_F(Sums, AreRightForComplexNumbers) {
  expect_whole<Complex<float>, Complex<float>>(gpu::sum, &Totals::sums);
  expect_whole<Complex<float>, float>(gpu::exact_nrm2, &Totals::norms);
  expect_whole<Complex<double>, Complex<double>>(gpu::exact_sum, &Totals::sums);
  expect_each_axis<Complex<double>, double>(gpu::nrm2, &Totals::norms);
  expect_each_axis<Complex<float>, float>(gpu::exact_asum, &Totals::asums);
}

TEST_F(Sums, AreRightFor16BitNumbers) {
  expect_whole<Half, float>(gpu::asum, &Totals::asums);
  expect_whole<BFloat16, float>(gpu::nrm2, &Totals::norms);
  expect_each_axis<Half, float>(gpu::exact_sum, &Totals::sums);
}

TEST_F(Sums, AreRightInDouble) {
  expect_whole<float, double>(gpu::nrm2, &Totals::norms);
  expect_each_axis<BFloat16, double>(gpu::exact_nrm2, &Totals::norms);
  expect_each_axis<Complex<float>, Complex<double>>(gpu::sum, &Totals::sums);
}

TEST_F(Sums, RefuseAnAxisThatTheViewLacks) {
  const GpuVector<float> x(6, 1);
  EXPECT_THAT([&] { gpu::sum(x.view(), 1, x.data(), scratch(), stream()); },
              testing::ThrowsMessage<LayoutError>(testing::HasSubstr("no dimension 1")));
}

template <class Real>
class Norms : public LibraryFixture {};

using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Norms, Reals, );

TYPED_TEST(Norms, NeitherOverflowNorUnderflow) {
  std::vector<TypeParam> sides, norms;
  for (const int e : exponents_of_3_4_5<TypeParam>()) {
    sides.insert(sides.end(), {std::ldexp(TypeParam{3}, e), std::ldexp(TypeParam{-4}, e)});
    norms.push_back(std::ldexp(TypeParam{5}, e));
  }
  const auto count = static_cast<Index>(norms.size());
  const GpuVector<TypeParam> x(sides), plain(count, 0), exact(count, 0);
  const View<TypeParam> pairs(x.data(), 2 * count, 0, {count, 2}, {2, 1});
  gpu::nrm2(pairs, 1, plain.data(), this->scratch(), this->stream());
  gpu::exact_nrm2(pairs, 1, exact.data(), this->scratch(), this->stream());
  EXPECT_EQ(plain.read(), norms);
  EXPECT_EQ(exact.read(), norms);
}

}  // namespace
}  // namespace dotbench::test
