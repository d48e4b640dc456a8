// A green context or an MPS client owns a few of the card's multiprocessors, so a cooperative grid
// that is sized for the whole card does not fit in it.
#include <cuda.h>
#include <gmock/gmock.h>

#include "dotbench/gpu.cuh"
#include "gpu/library_fixture.cuh"

namespace dotbench::test {
namespace {

using testing::ElementsAre;

constexpr Index kLong = Index{1} << 22;

using SharedCard = LibraryFixture;

// An MPS share needs a daemon. A scratch that believes in a larger card meets the same refusal.
TEST_F(SharedCard, ARefusedGridIsTriedAgainWithFewerBlocks) {
  const GpuVector<double> ones(kLong, 1), hard(cancelling_to(5, kLong)), results(2, 77);
  detail::ScratchAccess::gpu(scratch()).multiprocessors *= 8;
  gpu::exact_dot(ones.view(), ones.view(), results.data(), scratch(), stream());
  gpu::exact_dot(hard.view(), ones.view(), results.data() + 1, scratch(), stream());
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(fallbacks(), 1);
  EXPECT_THAT(results.read(), ElementsAre(kLong, 5));
}

#if CUDA_VERSION >= 12050

#define DRIVER(function) detail::driver_function<decltype(function)>(#function)

class GreenContext : public LibraryFixture {
 protected:
  void SetUp() override {
    LibraryFixture::SetUp();
    if (IsSkipped()) return;
    int version = 0;
    DOTBENCH_CUDA(cudaDriverGetVersion(&version));
    if (version < 12050) GTEST_SKIP() << "the driver is too old for green contexts";
    CUdevice device = 0;
    CUdevResource whole{}, share{};
    CUdevResourceDesc description = nullptr;
    unsigned shares = 1;
    ASSERT_EQ(DRIVER(cuDeviceGet)(&device, 0), CUDA_SUCCESS);
    ASSERT_EQ(DRIVER(cuDeviceGetDevResource)(device, &whole, CU_DEV_RESOURCE_TYPE_SM),
              CUDA_SUCCESS);
    if (whole.sm.smCount < 32) GTEST_SKIP() << "the card is too small to share";
    ASSERT_EQ(DRIVER(cuDevSmResourceSplitByCount)(&share, &shares, &whole, nullptr, 0, 8),
              CUDA_SUCCESS);
    multiprocessors_ = share.sm.smCount;
    ASSERT_EQ(DRIVER(cuDevResourceGenerateDesc)(&description, &share, 1), CUDA_SUCCESS);
    const CUresult created =
        DRIVER(cuGreenCtxCreate)(&context_, description, device, CU_GREEN_CTX_DEFAULT_STREAM);
    if (created == CUDA_ERROR_NOT_SUPPORTED) GTEST_SKIP() << "no green contexts here";
    ASSERT_EQ(created, CUDA_SUCCESS);
    ASSERT_EQ(DRIVER(cuGreenCtxStreamCreate)(&green_, context_, CU_STREAM_NON_BLOCKING, 0),
              CUDA_SUCCESS);
  }

  void TearDown() override {
    if (green_ != nullptr) DOTBENCH_CUDA(cudaStreamDestroy(green_));
    if (context_ == nullptr) return;
    EXPECT_EQ(DRIVER(cuGreenCtxDestroy)(context_), CUDA_SUCCESS);
  }

  // Hands `submit` a function that queues a plain dot, and an exact one for each pass.
  template <class Submit>
  void expect_right_dots(cudaStream_t on, const Submit& submit) {
    const GpuVector<double> ones(kLong, 1), hard(cancelling_to(5, kLong)), results(3, 77);
    submit([&] {
      gpu::dot(ones.view(), ones.view(), results.data(), scratch(), on);
      gpu::exact_dot(ones.view(), ones.view(), results.data() + 1, scratch(), on);
      gpu::exact_dot(hard.view(), ones.view(), results.data() + 2, scratch(), on);
    });
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    EXPECT_EQ(scratch().check(on), 1);
    EXPECT_THAT(results.read(), ElementsAre(kLong, kLong, 5));
  }

  void expect_right_dots_from_a_graph(cudaStream_t on) {
    expect_right_dots(on, [&](const auto& queue) {
      cudaGraph_t graph = nullptr;
      DOTBENCH_CUDA(cudaStreamBeginCapture(on, cudaStreamCaptureModeGlobal));
      EXPECT_NO_THROW(queue());
      DOTBENCH_CUDA(cudaStreamEndCapture(on, &graph));
      // A grid that does not fit would never end, so it is not launched.
      ASSERT_EQ(grids_that_fit(graph), 2);
      cudaGraphExec_t runnable = nullptr;
      DOTBENCH_CUDA(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
      DOTBENCH_CUDA(cudaGraphLaunch(runnable, on));
      DOTBENCH_CUDA(cudaStreamSynchronize(on));
      DOTBENCH_CUDA(cudaGraphExecDestroy(runnable));
      DOTBENCH_CUDA(cudaGraphDestroy(graph));
    });
  }

  // Of the graph's cooperative kernels.
  int grids_that_fit(cudaGraph_t graph) const {
    const auto exact = detail::reduce_kernel<detail::kBlockThreads, detail::ProvenDot<double>,
                                             detail::Packs<double>>;
    int each = 0;
    DOTBENCH_CUDA(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, exact, detail::kBlockThreads, 0));
    cudaGraphNode_t nodes[3] = {};
    std::size_t count = std::size(nodes);
    DOTBENCH_CUDA(cudaGraphGetNodes(graph, nodes, &count));
    int fitting = 0;
    for (std::size_t i = 0; i < count; ++i) {
      cudaKernelNodeAttrValue attribute{};
      cudaKernelNodeParams kernel{};
      DOTBENCH_CUDA(cudaGraphKernelNodeGetAttribute(nodes[i], cudaKernelNodeAttributeCooperative,
                                                    &attribute));
      DOTBENCH_CUDA(cudaGraphKernelNodeGetParams(nodes[i], &kernel));
      if (attribute.cooperative != 0 && kernel.gridDim.x <= each * multiprocessors_) ++fitting;
    }
    return fitting;
  }

  template <class Body>
  void while_current(const Body& body) {
    CUcontext before = nullptr, current = nullptr;
    ASSERT_EQ(DRIVER(cuCtxGetCurrent)(&before), CUDA_SUCCESS);
    ASSERT_EQ(DRIVER(cuCtxFromGreenCtx)(&current, context_), CUDA_SUCCESS);
    ASSERT_EQ(DRIVER(cuCtxSetCurrent)(current), CUDA_SUCCESS);
    EXPECT_NO_THROW(body());
    EXPECT_EQ(DRIVER(cuCtxSetCurrent)(before), CUDA_SUCCESS);
  }

  CUgreenCtx context_ = nullptr;
  cudaStream_t green_ = nullptr;
  unsigned multiprocessors_ = 0;
};

TEST_F(GreenContext, ItsStreamRunsBothPasses) {
  expect_right_dots(green_, [](const auto& queue) { queue(); });
}

TEST_F(GreenContext, RunsBothPassesWhileItIsCurrent) {
  while_current([&] { expect_right_dots(green_, [](const auto& queue) { queue(); }); });
}

TEST_F(GreenContext, AGraphFromItsStreamRunsBothPasses) { expect_right_dots_from_a_graph(green_); }

TEST_F(GreenContext, AGraphFromAStreamMadeWhileItIsCurrentRunsBothPasses) {
  while_current([&] {
    cudaStream_t made = nullptr;
    DOTBENCH_CUDA(cudaStreamCreate(&made));
    expect_right_dots_from_a_graph(made);
    DOTBENCH_CUDA(cudaStreamDestroy(made));
  });
}

#endif

}  // namespace
}  // namespace dotbench::test
