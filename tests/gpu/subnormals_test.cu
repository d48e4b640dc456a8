// Subnormal floats through the sign flips and magnitudes of complex numbers. test_fast_math_ptx.py
// shows that no compiler flag changes those instructions.
#include <gmock/gmock.h>

#include "dotbench/gpu.cuh"
#include "gpu/library_fixture.cuh"

namespace dotbench::test {
namespace {

using Subnormals = LibraryFixture;
using Numbers = std::vector<Complex<float>>;

TEST_F(Subnormals, SurviveTheSignFlipsOfAComplexDot) {
  const GpuVector large(Numbers{{0, 0x1p100F}}), tiny(Numbers{{0, 0x1p-140F}}), results(Numbers(2));
  gpu::exact_dot(large.view(), tiny.view(), results.data(), scratch(), stream());
  gpu::exact_dotc(tiny.view(), large.view(), results.data() + 1, scratch(), stream());
  EXPECT_EQ(results.read()[0].re, -0x1p-40F);
  EXPECT_EQ(results.read()[1].re, 0x1p-40F);
}

TEST_F(Subnormals, DecideAComplexSearch) {
  const GpuVector x(Numbers{{0x1p-141F, 0},
                            {std::nanf(""), 0},
                            {0x1p-141F, -0x1p-140F},
                            {-0x1p-149F, 0},
                            {0, -std::nanf("")},
                            {0, 0x1p-140F}});
  const GpuVector<Index> positions(2, 0);
  gpu::iamax(x.view(), positions.data(), scratch(), stream());
  gpu::iamin(x.view(), positions.data() + 1, scratch(), stream());
  EXPECT_THAT(positions.read(), testing::ElementsAre(3, 4));
}

}  // namespace
}  // namespace dotbench::test
