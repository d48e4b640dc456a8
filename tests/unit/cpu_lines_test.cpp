// Reductions along an axis on the CPU. Whichever loop takes a layout, each result must be that of
// its line alone.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cfenv>

#include "cpu_modules.hpp"
#include "support/sum_cases.hpp"

namespace dotbench::test {
namespace {

// Lines and their length, on each side of every limit at which the loop or its cuts change.
constexpr std::pair<Index, Index> kShapes[] = {
    {1, 3},    {2, 1},    {3, 5003}, {5, 7},    {7, 8},   {9, 15},  {33, 16},  {17, 17}, {31, 65},
    {127, 23}, {129, 64}, {3, 256},  {33, 257}, {2, 512}, {4, 513}, {1025, 5}, {515, 9}};

// Dimension 1 is the one to reduce.
template <class T>
std::vector<View<T>> layouts_of(const std::vector<T>& buffer, Index lines, Index length) {
  const auto view = [&](Index offset, Index line_step, Index step) {
    return View<T>(buffer.data(), buffer.size(), offset, {lines, length}, {line_step, step});
  };
  return {view(0, length, 1),     view(1, length + 3, 1), view(0, 2 * length, 2),
          view(0, 1, lines),      view(3, 1, lines + 1),  view(0, 3, 3 * lines),
          view(lines, -1, lines), view(0, 0, 1),          view(0, 1, 0)};
}

template <class T>
View<T> line_of(const View<T>& x, Index line) {
  const detail::Layout& layout = x.layout();
  return {x.data() + line * layout.strides[0], layout.shape[1], layout.strides[1]};
}

// `along(results)` and `alone(line)` must agree to `tolerance` of their size, or both be NaN.
template <class Along, class Alone>
void expect_alike(const char* name, Index lines, const Along& along, const Alone& alone,
                  double tolerance = 0) {
  std::vector<decltype(alone(0))> results(lines);
  auto expected = results;
  along(results.data());
  for (Index line = 0; line < lines; ++line) expected[line] = alone(line);
  const std::vector<double> got = numbers_in(results), wanted = numbers_in(expected);
  for (std::size_t i = 0; i < got.size(); ++i) {
    const bool is_near = tolerance > 0 && std::isfinite(wanted[i]) &&
                         std::fabs(got[i] - wanted[i]) <= tolerance * std::fabs(wanted[i]);
    const bool is_nan = std::isnan(got[i]) && std::isnan(wanted[i]);
    ASSERT_TRUE(bits_of(got[i]) == bits_of(wanted[i]) || is_near || is_nan)
        << name << " gives " << got[i] << " at " << i << ", not " << wanted[i];
  }
}

#define EXPECT_ALIKE(function, x, ...)                                              \
  expect_alike(                                                                     \
      #function, (x).layout().shape[0], [&](auto* to) { cpu::function(x, 1, to); }, \
      [&](Index line) { return cpu::function(line_of(x, line)); }, ##__VA_ARGS__)

template <class T>
void expect_exact_sums_alike(const View<T>& x) {
  EXPECT_ALIKE(exact_sum, x);
  EXPECT_ALIKE(exact_asum, x);
  EXPECT_ALIKE(exact_nrm2, x);
  EXPECT_ALIKE(exact_mean, x);
}

template <class T>
void expect_exact_dots_alike(const View<T>& x, const View<T>& y) {
  expect_alike(
      "exact_batched", x.layout().shape[0], [&](auto* to) { cpu::exact_batched(x, y, to); },
      [&](Index line) { return cpu::exact_dot(line_of(x, line), line_of(y, line)); });
}

template <class T>
void expect_statistics_alike(const View<T>& x, const View<T>& y, double tolerance) {
  const Index lines = x.layout().shape[0];
  expect_alike(
      "var", lines, [&](auto* to) { cpu::var(x, 1, to, 1); },
      [&](Index line) { return cpu::var(line_of(x, line), 1); }, tolerance);
  expect_alike(
      "cosine", lines, [&](auto* to) { cpu::cosine(x, y, 1, to); },
      [&](Index line) { return cpu::cosine(line_of(x, line), line_of(y, line)); }, tolerance);
}

template <class T>
struct CpuLines : testing::Test {};
using Elements = testing::Types<float, double, Half, BFloat16, Complex<float>, Complex<double>>;
TYPED_TEST_SUITE(CpuLines, Elements, );

TYPED_TEST(CpuLines, AddEachTermOnceInEveryLayout) {
  using T = TypeParam;
  const std::vector<T> buffer = small_integers<T>();
  for (const auto& shape : kShapes) {
    const Index lines = shape.first;
    const std::vector<View<T>> views = layouts_of(buffer, lines, shape.second);
    for (std::size_t i = 0; i < views.size(); ++i) {
      SCOPED_TRACE(testing::Message() << lines << " x " << shape.second << ", layout " << i);
      const View<T>& x = views[i];
      EXPECT_ALIKE(sum, x);
      EXPECT_ALIKE(asum, x);
      EXPECT_ALIKE(nrm2, x);
      EXPECT_ALIKE(mean, x);
      expect_exact_sums_alike(x);
      for (const View<T>& y : {View<T>(x.data() + 7, x.layout()), views[(i + 4) % views.size()]}) {
        expect_exact_dots_alike(x, y);
        expect_alike(
            "batched", lines, [&](auto* to) { cpu::batched(x, y, to); },
            [&](Index line) { return cpu::dot(line_of(x, line), line_of(y, line)); });
        if constexpr (!detail::kIsComplex<T>) {
          expect_statistics_alike(x, y, sizeof(T) == 8 ? 1e-12 : 2e-7);
          expect_alike(
              "sqdist", lines, [&](auto* to) { cpu::sqdist(x, y, 1, to); },
              [&](Index line) { return cpu::sqdist(line_of(x, line), line_of(y, line)); });
        }
      }
    }
  }
}

TYPED_TEST(CpuLines, AddEachTermOnceOverTheChannelsOfImages) {
  using T = TypeParam;
  const std::vector<T> buffer = small_integers<T>();
  constexpr Index kChannels = 7;
  constexpr int kAxes = detail::several_axes(0b101);
  for (const auto& [images, run] :
       {std::pair<Index, Index>{300, 2}, {9, 49}, {70, 127}, {8, 1025}}) {
    SCOPED_TRACE(run);
    const View<T> x(buffer.data(), kBufferSize, 0, {images, kChannels, run},
                    {kChannels * run, run, 1});
    const auto channel = [&](Index c) {
      const detail::Layout& all = x.layout();
      return View<T>(x.data() + c * all.strides[1],
                     {2, {all.shape[0], all.shape[2]}, {all.strides[0], 1}});
    };
    expect_alike(
        "sum", kChannels, [&](auto* to) { cpu::sum(x, kAxes, to); },
        [&](Index c) { return cpu::sum(channel(c)); });
    expect_alike(
        "exact_mean", kChannels, [&](auto* to) { cpu::exact_mean(x, kAxes, to); },
        [&](Index c) { return cpu::exact_mean(channel(c)); });
    if constexpr (!detail::kIsComplex<T>) {
      expect_alike(
          "var", kChannels, [&](auto* to) { cpu::var(x, kAxes, to); },
          [&](Index c) { return cpu::var(channel(c)); }, sizeof(T) == 8 ? 1e-12 : 2e-7);
    }
  }
}

// Calls `use` with the lines as the rows of a matrix in each order, padded with zeros.
template <class Real, class Use>
void in_both_orders(const std::vector<std::vector<Real>>& lines, Index length, const Use& use) {
  const auto count = static_cast<Index>(lines.size());
  for (const auto& [line_step, step] : {std::pair<Index, Index>{length, 1}, {1, count}}) {
    std::vector<Real> buffer(count * length);
    for (Index line = 0; line < count; ++line) {
      for (Index i = 0; i < std::min<Index>(length, lines[line].size()); ++i)
        buffer[line * line_step + i * step] = lines[line][i];
    }
    SCOPED_TRACE(testing::Message() << "length " << length << ", step " << step);
    use(View<Real>(buffer.data(), count * length, 0, {count, length}, {line_step, step}));
  }
}

template <class Real>
std::vector<std::vector<Real>> special_lines() {
  using Limits = std::numeric_limits<Real>;
  const Real infinity = Limits::infinity(), largest = Limits::max(), least = Limits::denorm_min();
  return {{0},
          {-0.0, -0.0, -0.0},
          {1, Limits::quiet_NaN()},
          {infinity, infinity, infinity},
          {1, infinity, -infinity},
          {largest, largest, -largest},
          {largest / 4, 1, largest / 8},
          {3 * least, -4 * least},
          {3 * Limits::min(), 4 * Limits::min()},
          {1, 2, 4}};
}

template <class Real>
void expect_hard_lines_exact() {
  HardSums<Real> sums(5);
  std::vector<std::vector<Real>> lines = special_lines<Real>();
  while (lines.size() < 1500) lines.push_back(hard_values(sums));
  for (const Index length : {3, 40, 130}) {
    in_both_orders(lines, length, [](const View<Real>& x) {
      expect_exact_sums_alike(x);
      expect_exact_dots_alike(x, x);
    });
  }
}

TEST(CpuLinesOfHardSums, AreExactInFloats) { expect_hard_lines_exact<float>(); }
TEST(CpuLinesOfHardSums, AreExactInDoubles) { expect_hard_lines_exact<double>(); }

// Each sum lies just above a tie, by a bit that one double loses once the terms span enough.
TEST(CpuLinesOfHardSums, NoticeWhenOneDoubleLosesABit) {
  for (const int ones : {1, 2, 8, 32, 256}) {
    std::vector<std::vector<float>> lines;
    for (int bit = 25; bit < 70; ++bit) {
      std::vector<float>& line = lines.emplace_back(ones, 1.0F);
      const float half = std::ldexp(static_cast<float>(ones), -24);
      const float tiny = std::ldexp(half, 24 - bit);
      line.insert(line.end(), {half, tiny * (1 + 0x1p-23F), -tiny});
    }
    in_both_orders(lines, ones + 3, [&](const View<float>& x) {
      std::vector<float> results(lines.size());
      cpu::exact_sum(x, 1, results.data());
      EXPECT_THAT(results, testing::Each(static_cast<float>(ones) * (1 + 0x1p-23F)));
    });
  }
}

template <class Real>
void expect_whole_range(double tolerance) {
  for (const Index length : {3, 40, 600}) {
    in_both_orders(special_lines<Real>(), length, [&](const View<Real>& x) {
      EXPECT_ALIKE(nrm2, x, tolerance);
      EXPECT_ALIKE(mean, x, tolerance);
      const View<Real> last(x.data() + 9 * x.layout().strides[0],
                            {2, {10, length}, {0, x.layout().strides[1]}});
      expect_statistics_alike(x, last, tolerance);
    });
  }
}

TEST(CpuLinesOfSpecialValues, KeepTheRangeOfFloats) { expect_whole_range<float>(1e-6); }
TEST(CpuLinesOfSpecialValues, KeepTheRangeOfDoubles) { expect_whole_range<double>(1e-13); }

TEST(CpuLinesOfSpecialValues, HaveAComplexMeanWhereOnePartOfTheSumOverflows) {
  for (const Index length : {2, 16, 64}) {
    const std::vector<Complex<float>> real(length, {0x1p127F, 3}),
        imaginary(length, {5, -0x1p127F});
    in_both_orders<Complex<float>>({real, imaginary}, length, [](const View<Complex<float>>& x) {
      std::vector<Complex<float>> means(2);
      cpu::mean(x, 1, means.data());
      EXPECT_THAT(numbers_in(means), testing::ElementsAre(0x1p127, 3, 5, -0x1p127));
    });
  }
}

TEST(CpuColumns, HaveAnAccurateVarianceFarFromZeroAndAfterAnOutlier) {
  std::vector<std::vector<double>> lines(3, std::vector<double>(5000, 0.1));
  for (int i = 0; i < 5000; ++i) lines[1][i] = 1e6 + (lines[2][i] = std::sin(i));
  lines[2][0] = 1e9;
  in_both_orders(lines, 5000, [](const View<double>& x) { expect_statistics_alike(x, x, 1e-14); });
}

TEST(CpuColumns, HaveTheSameBitsForAnyNumberOfThreads) {
  std::vector<float> values(600000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i));
  for (const Index width : {3, 200, 2000, 100000}) {
    const View<float> x(values.data(), 600000, 0, {600000 / width, width}, {width, 1});
    const auto results = [&](int threads) {
      std::vector<float> sums(2 * width);
      cpu::sum(x, 0, sums.data(), threads);
      cpu::var(x, 0, sums.data() + width, 0, threads);
      return sums;
    };
    for (const int threads : {2, 7}) EXPECT_EQ(results(threads), results(1)) << width;
  }
}

TEST(CpuColumns, AreExactInAnotherRoundingMode) {
  for (const Index length : {2, 40}) {
    in_both_orders<double>({{1, 0x1p-60}, {1, 0x1p-70}}, length, [](const View<double>& x) {
      std::vector<double> results(2);
      ASSERT_EQ(std::fesetround(FE_UPWARD), 0);
      cpu::exact_sum(x, 1, results.data());
      ASSERT_EQ(std::fesetround(FE_TONEAREST), 0);
      EXPECT_THAT(results, testing::Each(1));
    });
  }
}

#if defined(_OPENMP) && defined(__x86_64__)
TEST(CpuColumns, AreExactWhereAnotherThreadTraps) {
  const std::vector<float> values(4096 * 64, INFINITY);
  const View<float> x(values.data(), 4096 * 64, 0, {4096, 64}, {64, 1});
  std::vector<float> rows(4096);
  std::vector<float> columns(64);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) feenableexcept(FE_INVALID | FE_OVERFLOW);
  cpu::exact_sum(x, 1, rows.data(), 2);
  cpu::exact_sum(x, 0, columns.data(), 2);
#pragma omp parallel num_threads(2)
  fedisableexcept(FE_ALL_EXCEPT);
  EXPECT_THAT(rows, testing::Each(INFINITY));
  EXPECT_THAT(columns, testing::Each(INFINITY));
}
#endif

}  // namespace
}  // namespace dotbench::test
