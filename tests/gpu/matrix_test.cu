// A matrix times one vector, in both storage orders and in shapes that reach every plan.
#include <gmock/gmock.h>

#include <random>

#include "dotbench/gpu.cuh"
#include "gpu/library_fixture.cuh"
#include "support/sum_cases.hpp"

namespace dotbench::test {
namespace {

struct Dimensions {
  Index rows, length;
};

constexpr Dimensions kShapes[] = {{2, 1},   {3, 100001}, {8, 40000}, {33, 9001}, {64, 5000},
                                  {600, 7}, {601, 30},   {600, 600}, {40000, 9}, {150001, 2}};

template <class T>
View<T> shared_by_rows(const T* vector, Dimensions shape) {
  return {vector, shape.length, 0, {shape.rows, shape.length}, {0, 1}};
}

// The rows' dots, from the host's fixed-point sum.
template <class T>
std::vector<double> expected_dots(const View<T>& x, const T* y) {
  const detail::Layout& layout = x.layout();
  std::vector<double> numbers;
  for (Index row = 0; row < layout.shape[0]; ++row) {
    ExactSum<detail::RealOf<T>> real{}, imaginary{};
    for (Index i = 0; i < layout.shape[1]; ++i) {
      const T element = x.data()[row * layout.strides[0] + i * layout.strides[1]];
      if constexpr (detail::kIsComplex<T>) {
        real.add(element.re, y[i].re);
        real.add(element.im, -y[i].im);
        imaginary.add(element.re, y[i].im);
        imaginary.add(element.im, y[i].re);
      } else {
        real.add(detail::widen(element), detail::widen(y[i]));
      }
    }
    numbers.push_back(real.round());
    if (detail::kIsComplex<T>) numbers.push_back(imaginary.round());
  }
  return numbers;
}

class Matrix : public LibraryFixture {
 protected:
  template <class T, class Call>
  void expect_every_layout(const std::vector<T>& values, Call batched) {
    const GpuVector<T> copy(values);
    for (const auto& [rows, length] : kShapes) {
      // By row, by column, by column off a boundary, and by column upside down.
      const Index layouts[][3] = {{0, length, 1}, {0, 1, rows}, {1, 1, rows + 1}, {rows, -1, rows}};
      for (const auto& [offset, across, along] : layouts) {
        const detail::Layout layout = detail::make_layout({rows, length}, {across, along});
        if (offset + layout.offset_of(rows * length - 1) + rows >= kBufferSize) continue;
        const View<T> x(copy.data() + offset, layout);
        const View<T> y = shared_by_rows(copy.data() + 8, {rows, length});
        const auto expected = expected_dots<T>({values.data() + offset, layout}, &values[8]);
        for (const bool swapped : {false, true}) {
          // The last one must stay as it is.
          const GpuVector<Result<T>> results(rows + 1, detail::not_a_number<Result<T>>());
          batched(swapped ? y : x, swapped ? x : y, results.data(), scratch(), stream());
          auto got = results.read();
          EXPECT_THAT(numbers_in<Result<T>>({got.back()}), testing::Each(testing::IsNan()));
          got.pop_back();
          ASSERT_EQ(numbers_in(got), expected)
              << rows << " x " << length << ", strides " << across << " and " << along;
        }
      }
    }
  }

  template <class Real>
  static std::vector<Real> uniform_values() {
    std::mt19937 random(3);
    std::vector<Real> values(kBufferSize);
    for (Real& value : values) value = std::uniform_real_distribution<Real>(-1, 1)(random);
    return values;
  }
};

TEST_F(Matrix, PlainRowsAreRightInEveryLayout) {
  expect_every_layout(small_integers<float>(), gpu::batched<float>);
  expect_every_layout(small_integers<double>(), gpu::batched<double>);
  expect_every_layout(small_integers<Half>(), gpu::batched<Half>);
  expect_every_layout(small_integers<Complex<double>>(), gpu::batched<Complex<double>>);
}

TEST_F(Matrix, ExactRowsHaveTheSameBitsInEveryLayout) {
  expect_every_layout(uniform_values<double>(), gpu::exact_batched<double>);
  for (const bool slow_doubles : {false, true}) {
    detail::ScratchAccess::gpu(scratch()).slow_doubles = slow_doubles;
    expect_every_layout(uniform_values<float>(), gpu::exact_batched<float>);
  }
}

TEST_F(Matrix, ColumnsRedoJustTheRowsThatNeedIt) {
  // Split among blocks, and in wide tiles with teams of 2 and 8.
  for (const Dimensions shape : {Dimensions{37, 30000}, {1030, 7}, {1030, 31}}) {
    std::vector<double> by_column(shape.rows * shape.length), expected;
    for (Index row = 0; row < shape.rows; ++row) {
      expected.push_back(2.0 * row);
      by_column[row] = row;
      if (row % 3 != 0) continue;
      const std::vector<double> hard = cancelling_to(row + 0.5, shape.length);
      for (Index i = 0; i < shape.length; ++i) by_column[i * shape.rows + row] = hard[i];
      expected.back() += 1;
    }
    const GpuVector<double> x(by_column), twos(shape.length, 2), results(shape.rows, 77);
    gpu::exact_batched<double>(
        {x.data(), x.view().size(), 0, {shape.rows, shape.length}, {1, shape.rows}},
        shared_by_rows(twos.data(), shape), results.data(), scratch(), stream());
    EXPECT_EQ(results.read(), expected);
    EXPECT_EQ(fallbacks(), (shape.rows + 2) / 3) << shape.length;
  }
}

// Which block collects a split row changes from call to call.
TEST_F(Matrix, PlainRowsRepeatTheirBits) {
  constexpr Dimensions kShape{8, kBufferSize / 8};
  const GpuVector<float> data(uniform_values<float>()), results(kShape.rows, 0);
  for (const auto& [across, along] :
       std::vector<std::pair<Index, Index>>{{kShape.length, 1}, {1, kShape.rows}}) {
    const View x(data.data(), kBufferSize, 0, {kShape.rows, kShape.length}, {across, along});
    std::vector<float> first;
    for (int call = 0; call < 200; ++call) {
      gpu::batched(x, shared_by_rows(data.data(), kShape), results.data(), scratch(), stream());
      if (call == 0) first = results.read();
      ASSERT_EQ(results.read(), first);
    }
  }
}

}  // namespace
}  // namespace dotbench::test
