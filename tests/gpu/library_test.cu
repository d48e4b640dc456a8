// What a library call promises besides its value: streams, graphs, sharing the GPU, and errors.
#include <gmock/gmock.h>

#include <cmath>

#include "dotbench/gpu.cuh"
#include "gpu/gpu_test.cuh"

namespace dotbench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Index kLong = 400003;

class Library : public GpuTest {
 protected:
  DeviceArray<double> ones(Index size = kLong) { return upload(std::vector<double>(size, 1)); }

  // With ones, its dot is `answer`, and only the fixed-point pass can tell.
  DeviceArray<double> cancelling(double answer) {
    std::vector<double> x(kLong);
    x[0] = 0x1p900, x[1] = 0x1p450, x[kLong / 2] = answer;
    x[kLong - 2] = -0x1p900, x[kLong - 1] = -0x1p450;
    return upload(x);
  }
};

TEST_F(Library, EachCallGivesItsAnswer) {
  const auto data = upload<float>({1, -5, 5, 2, 0.5, 3});
  const auto index = upload<int>({6, 1, 6});
  const auto sums = upload(std::vector<float>(10));
  const auto positions = upload<Index>({9, 9, 9});
  const View<float> head(data.data(), 3);
  const View<float> rows(data.data(), 6, 0, {2, 3}, {3, 1});
  const View<float> columns(data.data(), 6, 0, {3, 2}, {1, 3});
  gpu::dot(head, {data.data() + 5, 3, -1}, sums.data(), scratch(), stream());
  gpu::dotc(rows, rows, sums.data() + 1, scratch(), stream());
  gpu::gather(head, data.view(), index.view(), 1, sums.data() + 2, scratch(), stream());
  gpu::exact_gather(head, data.view(), index.view(), 1, sums.data() + 3, scratch(), stream());
  gpu::batched(rows, rows, sums.data() + 4, scratch(), stream());
  gpu::gemm(rows, columns, sums.data() + 6, scratch(), stream());
  gpu::iamax(data.view(), positions.data(), scratch(), stream());
  gpu::iamin(data.view(), positions.data() + 1, scratch(), stream());
  gpu::iamax(View<float>(data.data(), 0), positions.data() + 2, scratch(), stream());
  EXPECT_THAT(sums.read(), ElementsAre(10.5, 64.25, 13, 13, 51, 13.25, 51, 14.5, 14.5, 13.25));
  EXPECT_THAT(positions.read(), ElementsAre(2, 5, 0));
}

TEST_F(Library, ASearchPassesOverNanWhereverItLies) {
  const float nan = std::nanf("");
  const auto data = upload<float>({nan, nan, nan, nan, nan, 2, nan, -3, nan, 1, nan});
  const auto positions = upload<Index>({0, 0, 0, 0});
  gpu::iamax(data.view(), positions.data(), scratch(), stream());
  gpu::iamin(data.view(), positions.data() + 1, scratch(), stream());
  gpu::iamax(View<float>(data.data() + 1, 5, 2), positions.data() + 2, scratch(), stream());
  gpu::iamax(View<float>(data.data(), 5), positions.data() + 3, scratch(), stream());
  EXPECT_THAT(positions.read(), ElementsAre(8, 10, 4, 1));
}

TEST_F(Library, AGraphReplaysEitherPathOnNewData) {
  const auto x = ones(), y = ones(), hard = cancelling(5), results = ones(2);
  cudaGraph_t graph = nullptr;
  DOTBENCH_CUDA(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
  gpu::exact_dot(x.view(), y.view(), results.data(), scratch(), stream());
  gpu::dot(y.view(), y.view(), results.data() + 1, scratch(), stream());
  DOTBENCH_CUDA(cudaStreamEndCapture(stream(), &graph));
  cudaGraphExec_t runnable = nullptr;
  DOTBENCH_CUDA(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
  for (int replay = 0; replay < 4; ++replay) {
    const bool redone = replay % 2 == 1;
    device().copy(x.data(), (redone ? hard : y).data(), kLong * sizeof(double));
    device().set_bytes(results.data(), 0x55, 2 * sizeof(double));
    DOTBENCH_CUDA(cudaGraphLaunch(runnable, stream()));
    EXPECT_THAT(results.read(), ElementsAre(redone ? 5 : kLong, kLong));
    EXPECT_EQ(fallbacks(), redone ? 1 : 0);
  }
  DOTBENCH_CUDA(cudaGraphExecDestroy(runnable));
  DOTBENCH_CUDA(cudaGraphDestroy(graph));
}

__global__ void hold_multiprocessor(long long ticks) {
  const long long start = clock64();
  while (clock64() - start < ticks) {
  }
}

TEST_F(Library, LongRunOnTwoStreamsStaysRightWhileAThirdHoldsMostOfTheGpu) {
  constexpr int kCalls = 100;
  bench::CudaDevice second(0), hog(0);  // Each has a stream of its own.
  gpu::Scratch second_scratch;
  const auto y = ones(), five = cancelling(5), seven = cancelling(7);
  const auto fives = ones(kCalls), sevens = ones(kCalls), counts = ones(kCalls);
  for (int call = 0; call < kCalls; ++call) {
    const int blocks = call % 2 == 0 ? hog.multiprocessors() : 2 * hog.multiprocessors() - 1;
    hold_multiprocessor<<<blocks, 1024, 0, hog.cuda_stream()>>>(400000);
    DOTBENCH_CUDA(cudaGetLastError());
    gpu::exact_dot(five.view(), y.view(), fives.data() + call, scratch(), stream());
    gpu::dot(y.view(), y.view(), counts.data() + call, second_scratch, second.cuda_stream());
    gpu::exact_dot(seven.view(), y.view(), sevens.data() + call, second_scratch,
                   second.cuda_stream());
  }
  EXPECT_EQ(fallbacks(), kCalls);
  EXPECT_EQ(second_scratch.check(second.cuda_stream()), kCalls);
  hog.synchronize();
  EXPECT_THAT(fives.read(), testing::Each(5));
  EXPECT_THAT(sevens.read(), testing::Each(7));
  EXPECT_THAT(counts.read(), testing::Each(kLong));
}

// A thread of the collector polls several totals at once, so these grids end at each of its places.
TEST_F(Library, TheCollectorTakesEachTotalOnceFromAnyGrid) {
  constexpr Index kTerms = Index{1} << 23;
  const auto one = ones(1), results = ones(2);
  const View<double> x(one.data(), kTerms, 0);
  const detail::Strided<double> source(x, x, false);
  for (const int blocks :
       {2, 32, 33, 65, 97, 128, 129, 256, 257, 512, 513, 769, 1024, 1025, 4096, 8191, 8192}) {
    device().set_bytes(results.data(), 0, 2 * sizeof(double));
    detail::reduce_in_shape<detail::PlainDot<double>, detail::kBlockThreads>(
        source, results.data(), scratch(), stream(), {blocks});
    detail::reduce_in_shape<detail::ProvenDot<double>, detail::kBlockThreads>(
        source, results.data() + 1, scratch(), stream(), {blocks});
    EXPECT_THAT(results.read(), testing::Each(kTerms)) << blocks;
    std::vector<detail::Word> slots(detail::ScratchState::kSlotWords * detail::kSlots);
    device().copy(slots.data(), detail::ScratchAccess::state(scratch()),
                  slots.size() * sizeof(detail::Word));
    EXPECT_THAT(slots, testing::Each(0)) << blocks;
  }
}

TEST_F(Library, AnExpiredWaitIsAnErrorAndNeverASum) {
  const auto x = ones(), results = ones(3);
  // One warp collects the smaller grid, and a whole block the larger.
  for (const int blocks : {8, 200}) {
    SCOPED_TRACE(blocks);
    const auto launch = [&](double* result, int max_polls) {
      detail::reduce_in_shape<detail::PlainDot<double>, detail::kBlockThreads>(
          detail::Packs<double>(x.view(), x.view(), false), result, scratch(), stream(), {blocks},
          max_polls);
    };
    launch(results.data(), 0);
    launch(results.data() + 1, detail::kMaxPolls);  // It would find the first one's totals waiting.
    gpu::dot(x.view(), x.view(), results.data() + 2, scratch(), stream());
    EXPECT_THAT(results.read(), testing::Each(testing::IsNan()));
    const auto shard = upload(std::vector<ExactSum<double>>(1));
    gpu::exact_partial(x.view(), x.view(), shard.data(), scratch(), stream());
    EXPECT_TRUE(std::isnan(shard.read()[0].round()));
    EXPECT_THAT([&] { fallbacks(); }, ThrowsMessage<CudaError>(HasSubstr("gave up")));

    for (const int call : {0, 1, 2})
      gpu::dot(x.view(), x.view(), results.data() + call, scratch(), stream());
    EXPECT_THAT(results.read(), testing::Each(kLong));
  }
}

TEST_F(Library, AGatherNamesTheFirstIndexOutOfRangeWithoutReadingIt) {
  std::vector<std::int64_t> picks(5000, 1);
  picks[4321] = Index{1} << 50;
  picks[1234] = 0;
  const auto index = upload(picks);
  const auto x = ones(5000), y = ones(1), result = ones(1);
  gpu::gather(x.view(), y.view(), index.view(), 1, result.data(), scratch(), stream());
  EXPECT_THAT([&] { fallbacks(); }, ThrowsMessage<LayoutError>(HasSubstr("position 1234 ")));
  EXPECT_TRUE(std::isnan(result.read()[0]));
  EXPECT_EQ(fallbacks(), 0);
}

TEST_F(Library, MismatchedShapesThrowBeforeAnyLaunch) {
  const auto x = ones(3), y = ones(4), result = ones(1);
  EXPECT_THAT([&] { gpu::dot(x.view(), y.view(), result.data(), scratch(), stream()); },
              ThrowsMessage<LayoutError>(HasSubstr("dimension 0 of y has length 4")));
  EXPECT_EQ(result.read()[0], 1);
}

// Its bits, complemented, would read as "not posted yet".
TEST_F(Library, ANanWithEveryBitSetGetsThrough) {
  const auto x = ones(), result = ones(1);
  device().set_bytes(x.data(), 0xff, kLong * sizeof(double));
  gpu::dot(x.view(), x.view(), result.data(), scratch(), stream());
  EXPECT_EQ(fallbacks(), 0);
  EXPECT_TRUE(std::isnan(result.read()[0]));
}

}  // namespace
}  // namespace dotbench::test
