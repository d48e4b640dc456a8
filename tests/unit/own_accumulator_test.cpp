// The public reduce() with accumulators that are not ours, and the mean.
#include <gmock/gmock.h>

#include "dotbench/cpu.hpp"
#include "support/own_accumulators.hpp"

namespace dotbench::test {
namespace {

struct Metres {
  explicit Metres(float length) : value(length) {}
  float value;
};

template <class Accumulator>
void check_every_shape() {
  for (const auto& [rows, columns] : kOwnShapes) {
    const PositiveMatrix matrix(rows, columns);
    const View<float> x = matrix.at(matrix.values.data());
    EXPECT_EQ(cpu::reduce<Accumulator>(x), matrix.expected<Accumulator>(-1).front()) << rows;
    for (const int axis : {0, 1}) {
      const auto expected = matrix.expected<Accumulator>(axis);
      std::decay_t<decltype(expected)> results(expected.size());
      cpu::reduce<Accumulator>(x, axis, results.data());
      EXPECT_EQ(results, expected) << rows << " x " << columns << ", axis " << axis;
    }
  }
}

TEST(OwnAccumulatorOnCpu, GetsEachElementOnce) { check_every_shape<Census>(); }

TEST(OwnAccumulatorOnCpu, MayBeOneByte) { check_every_shape<AnySeven>(); }

TEST(OwnAccumulatorOnCpu, MayFinishInATypeWithNoDefaultValue) {
  struct Largest {
    float largest = 0;
    void add(float x) { largest = std::max(largest, x); }
    void merge(const Largest& other) { add(other.largest); }
    Metres finish() const { return Metres(largest); }
  };
  const float values[] = {1, 5, 3, 2};
  std::vector<Metres> columns(2, Metres(0));
  cpu::reduce<Largest>(View<float>(values, 4, 0, {2, 2}, {2, 1}), 0, columns.data());
  EXPECT_EQ(columns[0].value, 3);
  EXPECT_EQ(columns[1].value, 5);
}

TEST(MeanOnCpu, DividesByTheLengthOfWhatItReduces) {
  const float values[] = {1, 2, 3, 5, 8, 11};
  const View<float> x(values, 6, 0, {2, 3}, {3, 1});
  std::vector<double> columns(3);
  cpu::mean(x, 0, columns.data());
  EXPECT_EQ(cpu::mean(x), 5);
  EXPECT_THAT(columns, testing::ElementsAre(3, 5, 7));
  EXPECT_TRUE(std::isnan(cpu::mean(View<float>(values, 0))));
}

}  // namespace
}  // namespace dotbench::test
