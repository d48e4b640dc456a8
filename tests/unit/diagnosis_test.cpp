#include "judge/diagnosis/diagnosis.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "dotbench/cpu/blocked.hpp"
#include "judge/reference.hpp"

namespace dotbench::bench::diagnosis {
namespace {

double unit_random(std::mt19937_64& random) {
  return static_cast<double>(random() >> 11U) * 0x1p-53;
}

Problem random_floats(std::size_t size, double least, std::mt19937_64& random) {
  Problem problem;
  std::vector<double> values(size);
  for (Array* array : {&problem.x, &problem.y}) {
    for (double& value : values) value = least + (1 - least) * unit_random(random);
    *array = stored_vector(Type::f32, values);
  }
  return problem;
}

const float* floats_of(const Array& array) { return static_cast<const float*>(array.data.get()); }

Diagnosis diagnose_printed(const RightAnswer& right, double value, int digits) {
  const std::string text = fmt::format("{:.{}g}", value, digits);
  return diagnose(right, parse_claims({text}, right.problem).front());
}

TEST(Diagnosis, SeldomGivesARandomWrongValueTheNameOfAMistake) {
  std::mt19937_64 random(1);
  int named = 0;
  int tried = 0;
  for (const std::size_t size : {100, 1000, 10000}) {
    for (const double least : {0.0, -1.0}) {
      const Problem problem = random_floats(size, least, random);
      const RightAnswer right(problem, compute_reference(problem).exact);
      for (int trial = 0; trial < 400; ++trial, ++tried) {
        // Off by 0.1% to 100%, either way, with all digits or with printf's six.
        const double error = std::pow(10.0, -3 * unit_random(random)) * (trial % 2 == 0 ? 1 : -1);
        const Finding finding =
            diagnose_printed(right, right.exact[0] * (1 + error), trial % 4 < 2 ? 9 : 6).finding;
        ASSERT_GE(finding, Finding::mistake) << "an error of " << error;
        named += finding == Finding::mistake ? 1 : 0;
      }
    }
  }
  fmt::print("{} of {} random wrong values were given a name\n", named, tried);
  EXPECT_LE(named, tried / 200);
}

TEST(Diagnosis, PassesOrdersThatItDoesNotSimulate) {
  std::mt19937_64 random(2);
  int refused = 0;
  int tried = 0;
  for (int input = 0; input < 100; ++input) {
    const std::size_t size = 3 + random() % (input % 2 == 0 ? 50 : 5000);
    const Problem problem = random_floats(size, input % 4 < 2 ? 0 : -1, random);
    const RightAnswer right(problem, compute_reference(problem).exact);
    std::vector<float> products(size);
    std::transform(floats_of(problem.x), floats_of(problem.x) + size, floats_of(problem.y),
                   products.begin(), std::multiplies<>());
    for (int trial = 0; trial < 20; ++trial, ++tried) {
      std::shuffle(products.begin(), products.end(), random);
      const float sum = std::accumulate(products.begin(), products.end(), 0.0F);
      refused += diagnose_printed(right, sum, 9).finding > Finding::rounding ? 1 : 0;
    }
  }
  fmt::print("{} of {} shuffled sums did not pass as rounding\n", refused, tried);
  EXPECT_LE(refused, tried / 200);
}

TEST(Diagnosis, SimulatesTheLaunchThatItIsGiven) {
  std::mt19937_64 random(3);
  const Problem problem = random_floats(20001, -1, random);
  const RightAnswer right(problem, compute_reference(problem).exact, LaunchShape{7, 96});
  const auto is_7x96 = [](const SummationOrder& order) { return order.name.find("7x96") == 2; };
  const auto order = std::find_if(right.orders.begin(), right.orders.end(), is_7x96);
  ASSERT_NE(order, right.orders.end());

  // Rounded products times one, so that a compiler that fuses changes nothing.
  std::vector<float> products(20001);
  std::transform(floats_of(problem.x), floats_of(problem.x) + 20001, floats_of(problem.y),
                 products.begin(), std::multiplies<>());
  std::vector<float> sums(7 * 96);
  EXPECT_EQ(right.spreads[0].values[order - right.orders.begin()],
            detail::host::blocked_dot(products, std::vector<float>(20001, 1), 20001, 96, sums));
}

}  // namespace
}  // namespace dotbench::bench::diagnosis
