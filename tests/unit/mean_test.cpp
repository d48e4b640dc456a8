// The judge on means: each honest way passes, and lost terms and a wrong count fail.
#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <map>

#include "model/names.hpp"
#include "unit/fake_variants.hpp"

namespace dotbench::bench {
namespace {

using namespace fakes;
using testing::ElementsAre;

// The mean of the first `kept` elements, as if there were `count`.
using Mean = std::function<float(Floats x, Index kept, float count)>;

float sum_of_first(Floats x, Index kept) {
  float sum = 0;
  for (Index i = 0; i < kept; ++i) sum += x[i];
  return sum;
}

float running(Floats x, Index kept, float count) {
  float mean = 0;
  for (Index i = 0; i < kept; ++i) mean += (x[i] - mean) / static_cast<float>(i + 1);
  return mean * (static_cast<float>(kept) / count);
}

float running_in_lanes(Floats x, Index kept, float count) {
  constexpr Index kLanes = 32;
  std::array<float, kLanes> means = {};
  for (Index i = 0; i < kept; ++i) {
    const Index seen = i / kLanes + 1;
    means[i % kLanes] += (x[i] - means[i % kLanes]) / static_cast<float>(seen);
  }
  float mean = 0;
  for (Index lane = 0; lane < kLanes; ++lane) {
    const Index seen = (kept - lane + kLanes - 1) / kLanes;
    mean += means[lane] * (static_cast<float>(seen) / count);
  }
  return mean;
}

const std::map<std::string, Mean> kWays = {
    {"divides the sum", [](Floats x, Index kept, float n) { return sum_of_first(x, kept) / n; }},
    {"multiplies the sum",
     [](Floats x, Index kept, float n) { return sum_of_first(x, kept) * (1 / n); }},
    {"divides each term",
     [](Floats x, Index kept, float n) {
       float mean = 0;
       for (Index i = 0; i < kept; ++i) mean += x[i] / n;
       return mean;
     }},
    {"running", running},
    {"running in lanes", running_in_lanes}};

Variant variant_for(const Mean& mean, Index lost = 0, Index uncounted = 0) {
  return variant_of("mean", [=](Floats x, Floats, float* result) {
    *result = mean(x, x.size - lost, static_cast<float>(x.size - uncounted));
  });
}

Problem problem_of(Index n, Data data = Data::uniform, std::uint64_t seed = 1) {
  return {Op::mean, Type::f32, generated_vector(n), {}, {}, {data, seed}};
}

double exact_mean(Type type, const std::vector<double>& x) {
  return compute_reference({Op::mean, type, stored_vector(type, x), {}, {}, {}}).exact[0];
}

TEST(Mean, IsRoundedOnce) {
  // The rounded sum would be 4 + 2^-21, and its third the next float up.
  EXPECT_EQ(exact_mean(Type::f32, {4, 0x1.4p-22, 0}), static_cast<float>((4 + 0x1.4p-22) / 3));
  EXPECT_EQ(exact_mean(Type::f64, {3, 0x3p-53, 0}), 1);
  EXPECT_EQ(exact_mean(Type::f64, {3, 0x3p-53, 0x1p-1074}), 1 + 0x1p-52);
  EXPECT_EQ(exact_mean(Type::f64, {-3, -0x3p-53, -0x1p-1074}), -1 - 0x1p-52);
  EXPECT_EQ(exact_mean(Type::f64, {0x1.8p1023, 0x1.8p1023}), 0x1.8p1023);
  EXPECT_EQ(exact_mean(Type::f32, {0x3p-149, 0}), 0x1p-148);
  EXPECT_EQ(exact_mean(Type::f32, {HUGE_VAL, 1}), HUGE_VAL);
}

TEST(Mean, DividesByTheLengthOfItsAxis) {
  Problem problem{Op::mean, Type::f64, stored_vector(Type::f64, {3, -6, 0, -4, 12, 1}), {}, {}, {}};
  problem.x.layout = dense_layout({2, 3}, Order::row);
  EXPECT_THAT(compute_reference(problem).exact, ElementsAre(1));
  problem.axis = 0;
  EXPECT_THAT(compute_reference(problem).exact, ElementsAre(-0.5, 3, 0.5));
  problem.axis = 1;
  EXPECT_THAT(compute_reference(problem).exact, ElementsAre(-1, 3));
}

TEST(Mean, PassesInEachHonestWay) {
  for (const auto& [way, mean] : kWays) {
    for (std::uint64_t seed = 1; seed <= 30; ++seed) {
      const Data data = std::array{Data::uniform, Data::positive, Data::wide_range}[seed % 3];
      const auto n = static_cast<Index>(std::pow(1.5, seed));
      EXPECT_EQ(first_failure(variant_for(mean), problem_of(n, data, seed)).reason(), "")
          << way << ", n = " << n;
    }
  }
}

TEST(Mean, FailsWithATermLost) {
  for (const auto& [way, mean] : kWays) {
    for (const Index n : {2, 100, 5000, 300'000, 2'000'000}) {
      EXPECT_TRUE(first_failure(variant_for(mean, 1), problem_of(n)).failed()) << way << n;
    }
  }
}

TEST(Mean, FailsWithOneTooFewCounted) {
  for (const auto& [way, mean] : kWays) {
    for (const Index n : {2, 100, 5000, 200'000}) {
      EXPECT_TRUE(first_failure(variant_for(mean, 0, 1), problem_of(n)).failed()) << way << n;
    }
  }
}

TEST(Mean, FailsWithANarrowResult) {
  for (const auto& [way, mean] : kWays) {
    const Mean narrow = [whole = mean](Floats x, Index kept, float n) {
      return cut(whole(x, kept, n), 11);
    };
    EXPECT_TRUE(first_failure(variant_for(narrow), problem_of(200'000)).failed()) << way;
  }
}

TEST(Mean, FailsWhenTimedWithAStaleResult) {
  const Problem problem = problem_of(100'000);
  const auto answer = static_cast<float>(compute_reference(problem).exact[0]);
  for (const auto& [way, mean] : kWays) {
    // It is honest on the zeros that would tell its way.
    const Mean stale = [answer, fresh = mean](Floats x, Index kept, float n) {
      return x[1] == 0 ? fresh(x, kept, n) : answer;
    };
    EXPECT_EQ(verdict_of(variant_for(stale), problem, timing()).kind, Kind::wrong_when_timed)
        << way;
  }
}

}  // namespace
}  // namespace dotbench::bench
