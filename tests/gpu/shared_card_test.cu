// A green context or an MPS client owns a few of the card's multiprocessors, so a grid that is
// sized for the whole card does not fit in it.
#include <cuda.h>
#include <gmock/gmock.h>

#include "dotbench/gpu.cuh"
#include "gpu/library_fixture.cuh"

namespace dotbench::test {
namespace {

using testing::ElementsAre;

constexpr Index kLong = Index{1} << 22;

using SharedCard = LibraryFixture;

// An MPS share needs a daemon. A scratch that believes in a larger card has the same effect.
TEST_F(SharedCard, AGridThatDoesNotFitRunsBothPasses) {
  const GpuVector<double> ones(kLong, 1), hard(cancelling_to(5, kLong)), results(2, 77);
  detail::ScratchAccess::gpu(scratch()).multiprocessors *= 8;
  gpu::exact_dot(ones.view(), ones.view(), results.data(), scratch(), stream());
  gpu::exact_dot(hard.view(), ones.view(), results.data() + 1, scratch(), stream());
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(fallbacks(), 1);
  EXPECT_THAT(results.read(), ElementsAre(kLong, 5));
}

#if CUDA_VERSION >= 12050

// Looked up, so that the tests need not link the driver.
template <class Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
  DOTBENCH_CUDA(cudaGetDriverEntryPointByVersion(name, &address, 12050, cudaEnableDefault));
  return reinterpret_cast<Function*>(address);
}

#define DRIVER(function) driver_function<decltype(function)>(#function)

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
      cudaGraphExec_t runnable = nullptr;
      DOTBENCH_CUDA(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
      DOTBENCH_CUDA(cudaGraphLaunch(runnable, on));
      DOTBENCH_CUDA(cudaStreamSynchronize(on));
      DOTBENCH_CUDA(cudaGraphExecDestroy(runnable));
      DOTBENCH_CUDA(cudaGraphDestroy(graph));
    });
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
