// The tests of the means, var, cosine and sqdist, which the host and the GPU both pass. The
// parameter is a fixture with run(Request<T>), which returns the results.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/sum_cases.hpp"

namespace dotbench::test {

enum class Statistic : std::uint8_t { mean, exact_mean, var, cosine, sqdist };

template <class T>
struct Request {
  Statistic statistic;
  const std::vector<T>& buffer;  // Which holds x and y.
  View<T> x;
  View<T> y;
  std::optional<int> axis;
  Index ddof;
};

// By the definition, in two passes of long double.
inline long double defined(Statistic statistic, const std::vector<long double>& x,
                           const std::vector<long double>& y, Index ddof) {
  const auto sum = [&](const auto& term) {
    long double total = 0;
    for (std::size_t i = 0; i < x.size(); ++i) total += term(x[i], y[i]);
    return total;
  };
  const auto n = static_cast<long double>(x.size());
  if (statistic == Statistic::sqdist) return sum([](auto a, auto b) { return (a - b) * (a - b); });
  if (statistic == Statistic::cosine) {
    const long double norms = std::sqrt(sum([](auto a, auto) { return a * a; }) *
                                        sum([](auto, auto b) { return b * b; }));
    return norms == 0 ? 0 : sum(std::multiplies<>()) / norms;
  }
  const long double mean = sum([](auto a, auto) { return a; }) / n;
  if (statistic != Statistic::var) return mean;
  const long double drift = sum([&](auto a, auto) { return a - mean; });
  return (sum([&](auto a, auto) { return (a - mean) * (a - mean); }) - drift * drift / n) /
         std::max(n - ddof, 0.0L);
}

template <class Library>
class Statistics : public Library {
 protected:
  template <class Real>
  static constexpr double kEpsilon = std::numeric_limits<Real>::epsilon();
  // One thread, one block, and many.
  static constexpr std::size_t kLengths[3] = {3, 1000, 300001};

  template <class Real>
  Real of(Statistic statistic, std::vector<Real> x, const std::vector<Real>& y = {},
          Index ddof = 0) {
    const auto n = static_cast<Index>(x.size());
    x.resize((n + 3) / 4 * 4);
    x.insert(x.end(), y.begin(), y.end());
    const View<Real> of_y(y.empty() ? x.data() : x.data() + x.size() - n, n);
    return this->run(Request<Real>{statistic, x, {x.data(), n}, of_y, {}, ddof}).at(0);
  }

  template <class Real>
  void expect_accurate(Statistic statistic, const std::vector<Real>& x, const std::vector<Real>& y,
                       double epsilons) {
    const long double exact = defined(statistic, {x.begin(), x.end()}, {y.begin(), y.end()}, 0);
    EXPECT_LE(std::fabs(of(statistic, x, y) / exact - 1), epsilons * kEpsilon<Real>)
        << x.size() << " elements of " << sizeof(Real) << " bytes, from " << x[0];
  }

  template <class Real>
  std::vector<Real> normal(std::size_t n, double mean, double spread) {
    std::vector<Real> values(n);
    std::normal_distribution<double> next(0, 1);
    for (Real& value : values) value = static_cast<Real>(mean + spread * next(random));
    return values;
  }

  template <class T>
  void expect_defined(const Request<T>& request) {
    const detail::Layout& layout = request.x.layout();
    const std::optional<int> axis = request.axis;
    std::vector<std::vector<long double>> x(result_count(request.x, axis)), y(x.size());
    Index inner = 1;
    for (int d = axis.value_or(layout.rank) + 1; d < layout.rank; ++d) inner *= layout.shape[d];
    for (Index i = 0; i < layout.size(); ++i) {
      const Index at = axis ? i / inner / layout.shape[*axis] * inner + i % inner : 0;
      x[at].push_back(detail::widen(request.x.data()[layout.offset_of(i)]));
      y[at].push_back(detail::widen(request.y.data()[request.y.layout().offset_of(i)]));
    }
    const auto got = this->run(request);
    ASSERT_EQ(got.size(), x.size());
    for (std::size_t i = 0; i < got.size(); ++i) {
      const auto exact = static_cast<double>(defined(request.statistic, x[i], y[i], request.ddof));
      if (std::isnan(exact) && std::isnan(got[i])) continue;
      ASSERT_NEAR(got[i], exact, 16 * kEpsilon<Result<T>> * std::fabs(exact))
          << "statistic " << static_cast<int>(request.statistic) << ", result " << i << " of "
          << layout.size() << " elements along " << axis.value_or(-1);
    }
  }

  template <class T>
  void expect_every_view() {
    std::vector<T> values = small_integers<T>();
    values.resize(2 * kBufferSize);
    std::reverse_copy(&values[0], &values[kBufferSize], &values[kBufferSize]);
    for (const View<T>& x : views_into(values.data())) {
      const View<T> y(x.data() + kBufferSize, x.layout());
      for (int axis = -1; axis < x.layout().rank; ++axis) {
        const auto along = axis < 0 ? std::nullopt : std::optional(axis);
        for (int s = 0; s <= static_cast<int>(Statistic::sqdist); ++s) {
          expect_defined(Request<T>{static_cast<Statistic>(s), values, x, y, along, axis == 0});
        }
      }
    }
  }

  // Each row's sum is n times a tie, or one unit more or less. In half of the rows a cancelling
  // pair leaves the fast pass no way to tell.
  template <class Real>
  void expect_rounded_near_ties(Index n, Index rows, int exponent) {
    __extension__ using Wide = __int128;
    constexpr int kBits = std::numeric_limits<Real>::digits;
    std::vector<Real> values, expected;
    for (Index row = 0; row < rows; ++row) {
      const Wide tie = Wide{random() >> (63 - kBits) | std::uint64_t{1} << kBits | 1}
                       << (2 + random() % 40);
      const Wide sum = tie * n + static_cast<int>(random() % 3) - 1;
      const Real sign = random() % 2 == 0 ? 1 : -1;
      expected.push_back(sign * std::ldexp(static_cast<Real>(sum / n | (sum % n != 0)), exponent));
      std::vector<Real> line;
      for (Wide rest = sum; rest != 0; rest -= static_cast<Wide>(line.back())) {
        line.push_back(static_cast<Real>(rest));
      }
      if (row % 2 == 0) line.insert(line.end(), {0x1.8p120, -0x1.8p120});
      line.resize(n);
      std::shuffle(line.begin(), line.end(), random);
      for (const Real value : line) values.push_back(sign * std::ldexp(value, exponent));
    }
    const View<Real> x(values.data(), rows * n, 0, {rows, n}, {n, 1});
    EXPECT_EQ(this->run(Request<Real>{Statistic::exact_mean, values, x, x, 1, 0}), expected);
    EXPECT_EQ(of<Real>(Statistic::exact_mean, {values.begin(), values.begin() + n}), expected[0]);
  }

  std::mt19937_64 random{5};
};

// Calls a generic lambda with a float and with a double.
template <class Test>
void in_both_precisions(const Test& test) {
  test(float{});
  test(double{});
}

TYPED_TEST_SUITE_P(Statistics);

TYPED_TEST_P(Statistics, FollowTheirDefinitionsInEveryViewOfFloats) {
  this->template expect_every_view<float>();
}

TYPED_TEST_P(Statistics, FollowTheirDefinitionsInTheOtherTypes) {
  this->template expect_every_view<double>();
  this->template expect_every_view<Half>();
  this->template expect_every_view<BFloat16>();
}

TYPED_TEST_P(Statistics, PairTheElementsOfViewsThatDiffer) {
  const std::vector<float> values = small_integers<float>();
  const auto view = [&](Index offset, Index down, Index across) {
    return View<float>(values.data(), kBufferSize, offset, {70, 520}, {down, across});
  };
  for (const Statistic statistic : {Statistic::cosine, Statistic::sqdist}) {
    for (const View<float>& x : {view(0, 520, 1), view(90000, -600, -1), view(0, 1, 72)}) {
      for (const View<float>& y : {view(4, 0, 1), view(9000, 3, -2), view(7, 1, 0)}) {
        for (const int axis : {0, 1}) {
          this->expect_defined(Request<float>{statistic, values, x, y, axis, 0});
          this->expect_defined(Request<float>{statistic, values, y, x, axis, 0});
        }
      }
    }
  }
}

TYPED_TEST_P(Statistics, MeanSurvivesASumThatOverflows) {
  in_both_precisions([&](auto real) {
    using Limits = std::numeric_limits<decltype(real)>;
    for (const std::size_t n : this->kLengths) {
      std::vector x(n, Limits::max());
      this->expect_accurate(Statistic::mean, x, x, 64);
      for (std::size_t i = 0; i < n; i += 3) x[i] = -x[i];
      this->expect_accurate(Statistic::mean, x, x, 64);
      this->expect_accurate(Statistic::exact_mean, x, x, 1);
      x[1] = -Limits::infinity();
      EXPECT_EQ(this->of(Statistic::mean, x), x[1]);
      EXPECT_EQ(this->of(Statistic::exact_mean, x), x[1]);
      EXPECT_EQ(this->of(Statistic::mean, std::vector(n, Limits::denorm_min())),
                Limits::denorm_min());
    }
  });
}

TYPED_TEST_P(Statistics, ExactMeanIsRoundedOnceNearTies) {
  for (const Index n : {7, 8, 12, 1001, 4096}) {
    for (const int exponent : {0, -149})
      this->template expect_rounded_near_ties<float>(n, 200, exponent);
    for (const int exponent : {0, -1074, 900})
      this->template expect_rounded_near_ties<double>(n, 200, exponent);
  }
  this->template expect_rounded_near_ties<double>(600001, 2, 0);
}

TYPED_TEST_P(Statistics, ExactMeanRoundsAmongSubnormals) {
  in_both_precisions([&](auto real) {
    using Real = decltype(real);
    const Real unit = std::numeric_limits<Real>::denorm_min();
    for (int sum = -13; sum <= 13; ++sum) {
      const Real mean = this->template of<Real>(Statistic::exact_mean, {0, sum * unit, 0, 0});
      EXPECT_EQ(bits_of(mean), bits_of(std::nearbyint(sum / Real{4}) * unit)) << sum;
    }
  });
}

TYPED_TEST_P(Statistics, VarianceIsAccurateFarFromZeroAndBesideAnOutlier) {
  in_both_precisions([&](auto real) {
    using Real = decltype(real);
    const double epsilons = sizeof(Real) == 4 ? 1 : 32;
    for (const std::size_t n : this->kLengths) {
      for (const double mean : {0.0, 1e6, -0.1 / this->template kEpsilon<Real>}) {
        const std::vector<Real> x = this->template normal<Real>(n, mean, 1);
        this->expect_accurate(Statistic::var, x, x, epsilons);
        for (const std::size_t at : {std::size_t{0}, n / 2}) {
          std::vector<Real> with_outlier = x;
          with_outlier[at] = static_cast<Real>(mean == 0 ? 12345.678 : 0.1);
          this->expect_accurate(Statistic::var, with_outlier, with_outlier, epsilons);
        }
      }
    }
  });
}

TYPED_TEST_P(Statistics, VarianceOfManyFloatsIsAccurateBesideOutliersAtBothEnds) {
  for (const std::size_t n : {1 << 24, (1 << 24) + 1}) {
    std::vector x(n, 0.1F);
    x.front() = x.back() = 12345.678F;
    const double apart = static_cast<double>(x[0]) - x[1];
    const double exact = apart * apart * 2 * static_cast<double>(n - 2) / n / n;
    EXPECT_NEAR(this->of(Statistic::var, x), exact, 2 * this->template kEpsilon<float> * exact);
  }
}

TYPED_TEST_P(Statistics, VarianceHasNumPysEdges) {
  in_both_precisions([&](auto real) {
    using Real = decltype(real);
    using Limits = std::numeric_limits<Real>;
    EXPECT_EQ(this->template of<Real>(Statistic::var, {1, 2}, {}, 1), 0.5);
    EXPECT_EQ(this->template of<Real>(Statistic::var, {1, 2}, {}, 3), Limits::infinity());
    EXPECT_TRUE(std::isnan(this->template of<Real>(Statistic::var, {1}, {}, 1)));
    EXPECT_THROW(this->template of<Real>(Statistic::var, {1}, {}, -1), LayoutError);
    for (const std::size_t n : this->kLengths) {
      EXPECT_EQ(this->of(Statistic::var, std::vector(n, Real{0.1})), 0);
      std::vector x(n, Limits::max());
      EXPECT_EQ(this->of(Statistic::var, x), 0);
      x[1] = -x[1];
      EXPECT_EQ(this->of(Statistic::var, x), Limits::infinity());
      for (const Real special : {Limits::infinity(), Limits::quiet_NaN()}) {
        for (const std::size_t at : {std::size_t{0}, n / 2, n - 1}) {
          x.assign(n, 1);
          x[at] = special;
          EXPECT_TRUE(std::isnan(this->of(Statistic::var, x))) << special << " at " << at;
        }
      }
    }
  });
}

TYPED_TEST_P(Statistics, CosineIsAccurateOverTheWholeRange) {
  in_both_precisions([&](auto real) {
    using Real = decltype(real);
    using Limits = std::numeric_limits<Real>;
    const double scales[] = {Limits::denorm_min() * 64, std::sqrt(Limits::min()), 1,
                             std::sqrt(Limits::max()), Limits::max() / 16};
    for (const std::size_t n : {3, 20001}) {
      for (const double of_x : scales) {
        std::vector<Real> x = this->template normal<Real>(n, 2 * of_x, of_x);
        for (const double of_y : scales) {
          std::vector<Real> y = this->template normal<Real>(n, -2 * of_y, of_y);
          this->expect_accurate(Statistic::cosine, x, y, 16);
          std::copy_n(x.begin(), n / 2, y.begin());
          this->expect_accurate(Statistic::cosine, x, y, 1000);
        }
        EXPECT_EQ(this->of(Statistic::cosine, x, x), 1);
      }
    }
  });
}

TYPED_TEST_P(Statistics, CosineKeepsItsLimitsAndIsZeroForAZeroVector) {
  in_both_precisions([&](auto real) {
    using Real = decltype(real);
    using Limits = std::numeric_limits<Real>;
    for (int trial = 0; trial < 100; ++trial) {
      const std::vector<Real> x = this->template normal<Real>(5, 0, 1);
      std::vector<Real> y = x;
      for (Real& value : y) value *= static_cast<Real>(trial % 2 == 0 ? 0.3 : -1.7);
      EXPECT_LE(std::fabs(this->of(Statistic::cosine, x, y)), 1);
    }
    EXPECT_EQ(this->template of<Real>(Statistic::cosine, {0, 0}, {1, 2}), 0);
    EXPECT_EQ(this->template of<Real>(Statistic::cosine, {0, 0}, {0, 0}), 0);
    for (const Real special : {Limits::infinity(), Limits::quiet_NaN()}) {
      EXPECT_TRUE(std::isnan(this->template of<Real>(Statistic::cosine, {0, 0}, {1, special})));
      EXPECT_TRUE(std::isnan(this->template of<Real>(Statistic::cosine, {special, 1}, {1, 2})));
    }
  });
}

TYPED_TEST_P(Statistics, DistanceIsAccurateForNearPoints) {
  in_both_precisions([&](auto real) {
    using Real = decltype(real);
    for (const std::size_t n : this->kLengths) {
      const double far = 0.01 / this->template kEpsilon<Real>;
      this->expect_accurate(Statistic::sqdist, this->template normal<Real>(n, far, 1),
                            this->template normal<Real>(n, far, 1), 16);
    }
  });
}

REGISTER_TYPED_TEST_SUITE_P(Statistics, FollowTheirDefinitionsInEveryViewOfFloats,
                            FollowTheirDefinitionsInTheOtherTypes, PairTheElementsOfViewsThatDiffer,
                            MeanSurvivesASumThatOverflows, ExactMeanIsRoundedOnceNearTies,
                            ExactMeanRoundsAmongSubnormals,
                            VarianceIsAccurateFarFromZeroAndBesideAnOutlier, VarianceHasNumPysEdges,
                            VarianceOfManyFloatsIsAccurateBesideOutliersAtBothEnds,
                            CosineIsAccurateOverTheWholeRange,
                            CosineKeepsItsLimitsAndIsZeroForAZeroVector,
                            DistanceIsAccurateForNearPoints);

}  // namespace dotbench::test
