// The public reduce(), with accumulators that are not ours.
#include "dotbench/gpu.cuh"
#include "gpu/library_fixture.cuh"
#include "support/own_accumulators.hpp"

namespace dotbench::test {
namespace {

class OwnAccumulator : public LibraryFixture {
 protected:
  template <class Accumulator>
  void check_every_shape() {
    for (const auto& [rows, columns] : kOwnShapes) {
      const PositiveMatrix matrix(rows, columns);
      const GpuVector x(matrix.values);
      for (const int axis : {-1, 0, 1}) {
        const auto expected = matrix.expected<Accumulator>(axis);
        const GpuVector results(decltype(expected)(expected.size()));
        if (axis < 0) {
          gpu::reduce<Accumulator>(matrix.at(x.data()), results.data(), scratch(), stream());
        } else {
          gpu::reduce<Accumulator>(matrix.at(x.data()), axis, results.data(), scratch(), stream());
        }
        EXPECT_EQ(results.read(), expected) << rows << " x " << columns << ", axis " << axis;
      }
    }
  }
};

TEST_F(OwnAccumulator, GetsEachElementOnceAndKeepsEveryBit) { check_every_shape<Census>(); }

TEST_F(OwnAccumulator, MayBeOneByte) { check_every_shape<AnySeven>(); }

TEST_F(OwnAccumulator, GetsOnlyTheElementsOfAPartOfAMatrix) {
  const GpuVector<float> x(1000 * 100, 2);
  const GpuVector result(1, Census{});
  gpu::reduce<Census>(View<float>(x.data(), 1000 * 100, 0, {999, 33}, {100, 3}), result.data(),
                      scratch(), stream());
  EXPECT_EQ(result.read()[0], (Census{2, 999 * 33, 2 * 999 * 33, -1}));
}

}  // namespace
}  // namespace dotbench::test
