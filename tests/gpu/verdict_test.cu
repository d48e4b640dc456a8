// The spare blocks of a long exact sum wait for the collector's verdict, but not for ever. Here the
// collector itself never gives up, so only that wait can expire.
#include <gmock/gmock.h>

#include "dotbench/gpu.cuh"
#include "gpu/library_fixture.cuh"

namespace dotbench::test {

__device__ detail::Word* expiry_mark;
__device__ bool outlasted_a_wait;

// Holds the collector, which has every total by now, until another block has given up.
struct LateVerdict : detail::ProvenDot<double> {
  __device__ bool finish(double& output) const {
    for (int poll = 0; poll < detail::kMaxPolls && !outlasted_a_wait; ++poll) {
      outlasted_a_wait = detail::load_word(expiry_mark) != 0;
    }
    return detail::ProvenDot<double>::finish(output);
  }
};

}  // namespace dotbench::test

template <>
inline constexpr bool dotbench::detail::kMayDecline<dotbench::test::LateVerdict> = true;

namespace dotbench::test {
namespace {

using testing::AnyOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::ThrowsMessage;

constexpr Index kLong = 400003;
constexpr int kLoaders = 8;
constexpr int kPolls = 1 << 18;  // About a tenth of a second.

__global__ void await_verdict_alone(double* result, detail::Grid grid) {
  detail::await_verdict<detail::ProvenDot<double>>(0, result, grid);
}

class Verdict : public LibraryFixture {
 protected:
  detail::ScratchState* state() { return detail::ScratchAccess::state(scratch()); }

  double dot_with_a_late_verdict(const std::vector<double>& values) {
    const GpuVector<double> x(values), y(kLong, 1), result(1, 77);
    detail::Word* const mark = &state()->report.expired;
    bool outlasted = false;
    DOTBENCH_CUDA(cudaMemcpyToSymbol(expiry_mark, &mark, sizeof mark));
    DOTBENCH_CUDA(cudaMemcpyToSymbol(outlasted_a_wait, &outlasted, sizeof outlasted));
    DOTBENCH_CUDA(cudaDeviceSynchronize());
    detail::reduce_in_shape<LateVerdict, detail::kBlockThreads>(
        detail::Packs<double>(x.view(), y.view(), false), result.data(), scratch(), stream(),
        {kLoaders}, kPolls);
    const double got = result.read()[0];
    DOTBENCH_CUDA(cudaMemcpyFromSymbol(&outlasted, outlasted_a_wait, sizeof outlasted));
    EXPECT_TRUE(outlasted);
    return got;
  }

  // One sum for each pass.
  std::vector<double> two_exact_dots() {
    const GpuVector<double> ones(kLong, 1), hard(cancelling_to(5, kLong)), results(2, 77);
    gpu::exact_dot(ones.view(), ones.view(), results.data(), scratch(), stream());
    gpu::exact_dot(hard.view(), ones.view(), results.data() + 1, scratch(), stream());
    return results.read();
  }

  void expect_failure_until_checked() {
    EXPECT_THAT(two_exact_dots(), Each(IsNan()));
    EXPECT_THAT([&] { fallbacks(); }, ThrowsMessage<CudaError>(HasSubstr("gave up")));
    EXPECT_THAT(two_exact_dots(), ElementsAre(kLong, 5));
    EXPECT_EQ(fallbacks(), 1);
  }
};

TEST_F(Verdict, ThatNeverComesGivesNanAndAnError) {
  const GpuVector<double> result(1, 77);
  const detail::Grid grid{kLoaders, 0, 1, detail::kMostInFlight, kPolls, state()};
  detail::launch(await_verdict_alone, {1}, detail::Start::in_turn, stream(), result.data(), grid);
  EXPECT_THAT(result.read()[0], IsNan());
  expect_failure_until_checked();
}

TEST_F(Verdict, ThatDeclinesTooLateGivesNanAndNeverPartOfTheSum) {
  EXPECT_THAT(dot_with_a_late_verdict(cancelling_to(5, kLong)), IsNan());
  expect_failure_until_checked();
}

// The collector and the blocks that gave up both write the result.
TEST_F(Verdict, ThatAcceptsTooLateIsStillAnError) {
  EXPECT_THAT(dot_with_a_late_verdict(std::vector<double>(kLong, 1)), AnyOf(IsNan(), kLong));
  expect_failure_until_checked();
}

}  // namespace
}  // namespace dotbench::test
