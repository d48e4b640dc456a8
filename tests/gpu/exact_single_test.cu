// The fast pass for cards with slow doubles, forced on any card, against the host's fixed point.
#include <gmock/gmock.h>

#include <cstdio>
#include <random>

#include "dotbench/gpu.cuh"
#include "gpu/library_fixture.cuh"
#include "support/hard_roots.hpp"
#include "support/sum_cases.hpp"

namespace dotbench::test {
namespace {

class ExactSingle : public LibraryFixture {
 protected:
  void SetUp() override {
    LibraryFixture::SetUp();
    if (!IsSkipped()) detail::ScratchAccess::gpu(scratch()).slow_doubles = true;
  }

  // Scatters each list of pairs from `next` over a row of zeros, and hands the rows to `reduce`.
  // The lengths suit a lone block, several collectors and spare blocks.
  template <class T, class Next, class Reduce>
  void expect_same_bits(const Next& next, const Reduce& reduce) {
    for (const auto& [count, length] :
         std::vector<std::pair<Index, Index>>{{10000, 1100}, {200, 70001}, {30, 1100000}}) {
      std::vector<T> x(count * length), y(x);
      std::vector<std::uint32_t> expected, got;
      for (Index r = 0; r < count; ++r) {
        const auto [pairs, answer] = next();
        const Index gap = r % 4 == 0 ? 1 : length / pairs.size();
        for (std::size_t i = 0; i < pairs.size(); ++i) {
          std::tie(x[r * length + i * gap], y[r * length + i * gap]) = pairs[i];
        }
        expected.push_back(bits_of(answer));
      }
      const GpuVector<T> on_x(x), on_y(y);
      const GpuVector<float> results(count, 77);
      for (Index r = 0; r < count; ++r) {
        reduce(View<T>(on_x.data() + r * length, length), View<T>(on_y.data() + r * length, length),
               results.data() + r);
      }
      for (const float result : results.read()) got.push_back(bits_of(result));
      EXPECT_EQ(got, expected) << length;
      const Index fell_back = fallbacks();
      EXPECT_GT(fell_back, 0) << length;
      EXPECT_LT(fell_back, count) << length;
    }
  }

  template <class T>
  auto dot() {
    return [this](View<T> x, View<T> y, float* result) {
      gpu::exact_dot(x, y, result, scratch(), stream());
    };
  }

  static Pairs<float> with_themselves(const std::vector<float>& values) {
    Pairs<float> pairs;
    for (const float value : values) pairs.emplace_back(value, value);
    return pairs;
  }

  HardSums<float> sums_{9};
};

TEST_F(ExactSingle, LongRunOfHardDotsAgreesWithFixedPoint) {
  const auto next = [&] {
    const Pairs<float> pairs = sums_.next_for_single();
    return std::pair(pairs, unrounded(pairs).round());
  };
  expect_same_bits<float>(next, dot<float>());
}

TEST_F(ExactSingle, LongRunOfHardDotsOf16BitNumbersAgreesWithFixedPoint) {
  const auto next = [&] {
    const auto cut = [](float x) { return BFloat16{static_cast<std::uint16_t>(bits_of(x) >> 16)}; };
    Pairs<BFloat16> pairs;
    ExactSum<float> sum{};
    for (const auto& [x, y] : sums_.next_for_single()) {
      pairs.emplace_back(cut(x), cut(y));
      sum.add(detail::widen(cut(x)), detail::widen(cut(y)));
    }
    return std::pair(pairs, sum.round());
  };
  expect_same_bits<BFloat16>(next, dot<BFloat16>());
}

TEST_F(ExactSingle, LongRunOfHardSumsAgreesWithFixedPoint) {
  const auto next = [&] {
    const std::vector<float> values = hard_values(sums_);
    return std::pair(with_themselves(values), fixed_point_sum<float>(values));
  };
  expect_same_bits<float>(next, [&](View<float> x, View<float> /*y*/, float* result) {
    gpu::exact_sum(x, result, scratch(), stream());
  });
}

TEST_F(ExactSingle, LongRunOfHardNormsAgreesWithIntegerArithmetic) {
  HardRoots<float> roots(4);
  const auto next = [&] {
    const auto [values, norm] = roots.next();
    return std::pair(with_themselves(values), norm);
  };
  expect_same_bits<float>(next, [&](View<float> x, View<float> /*y*/, float* result) {
    gpu::exact_nrm2(x, result, scratch(), stream());
  });
}

// Only this path declines them, which also shows that forcing it works.
TEST_F(ExactSingle, DeclinesProductsThatLeaveTheRangeOfFloats) {
  const GpuVector<float> x({0x1p100F, 0x1p100F, 3}), y({0x1p30F, -0x1p30F, 0x1p100F}), result(1, 0);
  for (const bool slow_doubles : {true, false}) {
    detail::ScratchAccess::gpu(scratch()).slow_doubles = slow_doubles;
    dot<float>()(x.view(), y.view(), result.data());
    EXPECT_EQ(result.read()[0], 0x3p100F);
    EXPECT_EQ(fallbacks(), slow_doubles ? 1 : 0);
  }
}

// Also the measurement behind the documented rate. Each dot pairs the values at another distance.
TEST_F(ExactSingle, LongRunOfUniformDotsRarelyFallsBack) {
  constexpr Index kDots = 4000, kLongest = Index{1} << 24;
  std::mt19937 random(1);
  std::vector<float> values(kLongest + 4 * kDots);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  const GpuVector<float> data(values), single(kDots, 0), usual(kDots, 1);
  for (const int bits : {10, 16, 20, 24}) {
    const Index size = Index{1} << bits;
    const auto run = [&](bool slow_doubles, float* results) {
      detail::ScratchAccess::gpu(scratch()).slow_doubles = slow_doubles;
      for (Index k = 0; k < kDots; ++k) {
        dot<float>()({data.data(), size}, {data.data() + 4 * (k + 1), size}, results + k);
      }
      return static_cast<int>(fallbacks());
    };
    run(false, usual.data());
    const int fell_back = run(true, single.data());
    std::printf("n = 2^%d: %d of %d dots fell back\n", bits, fell_back, static_cast<int>(kDots));
    EXPECT_LE(fell_back, kDots / 1000);
    EXPECT_EQ(single.read(), usual.read());
  }
}

}  // namespace
}  // namespace dotbench::test
