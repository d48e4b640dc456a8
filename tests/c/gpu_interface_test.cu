// The C interface on the GPU: above all, that no two calls which may overlap share a scratch.
#include <cuda_runtime.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <thread>

#include "dotbench/gpu/scratch.cuh"
#include "views.hpp"

#define ASSERT_CUDA(call) ASSERT_EQ(call, cudaSuccess)
#define ASSERT_OK(call) ASSERT_EQ(call, DOTBENCH_OK) << dotbench_last_error()

namespace {

using testing::HasSubstr;

dotbench_options on(cudaStream_t stream, bool exact = false) {
  return {exact, DOTBENCH_GPU, 0, DOTBENCH_CURRENT_GPU, stream};
}

// The input is 0, 1, 2, ..., long enough for many blocks. Result i is the sum of all but its last
// i.
class CInterfaceOnGpu : public testing::Test {
 protected:
  static constexpr std::int64_t kLength = 1 << 18;
  static constexpr int kResults = 1000;

  void SetUp() override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) GTEST_SKIP() << "no GPU";
    std::vector<double> numbers(kLength + kResults);
    std::iota(numbers.begin(), numbers.begin() + kLength, 0);
    const std::size_t bytes = numbers.size() * sizeof(double);
    ASSERT_CUDA(cudaMalloc(&x_, bytes));
    ASSERT_CUDA(cudaMemcpy(x_, numbers.data(), bytes, cudaMemcpyHostToDevice));
    ASSERT_CUDA(cudaDeviceSynchronize());
    results_ = x_ + kLength;
  }

  void TearDown() override {
    for (cudaStream_t stream : streams_) ASSERT_CUDA(cudaStreamDestroy(stream));
    if (x_ != nullptr) ASSERT_CUDA(cudaFree(x_));
  }

  cudaStream_t new_stream() {
    EXPECT_EQ(cudaStreamCreate(&streams_.emplace_back()), cudaSuccess);
    return streams_.back();
  }

  void sum(int i, cudaStream_t stream) {
    const dotbench_options options = on(stream, i % 2 == 1);
    ASSERT_OK(dotbench_reduce(DOTBENCH_SUM, doubles(x_, kLength - i), nullptr, DOTBENCH_ALL_AXES,
                              results_ + i, &options));
  }

  void capture(int begin, int end, cudaStream_t stream, cudaGraphExec_t* executable) {
    cudaGraph_t graph = nullptr;
    ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = begin; i < end; ++i) sum(i, stream);
    ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
    ASSERT_CUDA(cudaGraphInstantiate(executable, graph));
    ASSERT_CUDA(cudaGraphDestroy(graph));
  }

  template <class T = double>
  T result(int i) {
    T value{};
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(&value, results_ + i, sizeof value, cudaMemcpyDeviceToHost), cudaSuccess);
    return value;
  }

  void expect_sums(int count) {
    for (int i = 0; i < count; ++i)
      ASSERT_EQ(result(i), (kLength - i) * (kLength - i - 1) / 2) << i;
  }

  static std::int64_t free_bytes() {
    std::size_t free = 0, total = 0;
    EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
    return static_cast<std::int64_t>(free);
  }

  double* x_ = nullptr;
  double* results_ = nullptr;
  std::vector<cudaStream_t> streams_;
};

TEST_F(CInterfaceOnGpu, TheFirstCallMayBeCaptured) {
  for (cudaStream_t stream : {new_stream(), cudaStreamPerThread}) {
    cudaGraphExec_t graph = nullptr;
    ASSERT_CUDA(cudaMemset(results_, 0, 2 * sizeof(double)));
    ASSERT_NO_FATAL_FAILURE(capture(0, 2, stream, &graph));
    ASSERT_CUDA(cudaGraphLaunch(graph, stream));
    expect_sums(2);
    ASSERT_CUDA(cudaGraphExecDestroy(graph));
  }
}

TEST_F(CInterfaceOnGpu, GraphsOfOneStreamRunBesideEachOtherAndThatStream) {
  cudaStream_t origin = new_stream();
  cudaGraphExec_t graphs[3];
  for (int g = 0; g < 3; ++g) {
    ASSERT_NO_FATAL_FAILURE(capture(200 * g, 200 * (g + 1), origin, &graphs[g]));
  }
  sum(600, origin);
  for (cudaGraphExec_t graph : graphs) ASSERT_CUDA(cudaGraphLaunch(graph, new_stream()));
  for (int i = 601; i < 800; ++i) sum(i, origin);
  expect_sums(800);
  for (cudaGraphExec_t graph : graphs) ASSERT_CUDA(cudaGraphExecDestroy(graph));
}

TEST_F(CInterfaceOnGpu, ThreadsMayShareAStreamOrHaveTheirOwn) {
  cudaStream_t shared = new_stream();
  std::vector<std::thread> threads;
  for (int t = 0; t < 8; ++t) {
    threads.emplace_back([=] {
      for (int i = t; i < kResults; i += 8) sum(i, t < 4 ? shared : cudaStreamPerThread);
    });
  }
  for (std::thread& thread : threads) thread.join();
  expect_sums(kResults);
}

TEST_F(CInterfaceOnGpu, AGatherReportsABadIndexAtTheNextWait) {
  const std::int32_t indices[] = {5, 7, -1};
  void* index = results_ + 1;
  ASSERT_CUDA(cudaMemcpy(index, indices, sizeof indices, cudaMemcpyHostToDevice));
  const dotbench_options options = on(nullptr);
  const auto gather = [&](int length) {
    return dotbench_gather(doubles(x_ + 1, length), doubles(x_, kLength),
                           TestView(index, DOTBENCH_I32, {length}, {1}), 0, results_, &options);
  };
  ASSERT_OK(gather(3));
  EXPECT_TRUE(std::isnan(result(0)));
  EXPECT_EQ(dotbench_wait(&options), DOTBENCH_BAD_ARGUMENT);
  EXPECT_THAT(dotbench_last_error(), HasSubstr("position 2"));
  ASSERT_OK(gather(2));
  ASSERT_OK(dotbench_wait(&options));
  EXPECT_EQ(result(0), 1 * 5 + 2 * 7);
}

TEST_F(CInterfaceOnGpu, FindsTheExtremeOfEachRow) {
  const dotbench_options options = on(nullptr);
  const TestView rows(x_, DOTBENCH_F64, {2, 1000}, {1000, 1});
  ASSERT_OK(dotbench_reduce(DOTBENCH_IAMAX, rows, nullptr, 1, results_, &options));
  ASSERT_OK(dotbench_reduce(DOTBENCH_IAMIN, rows, nullptr, 1, results_ + 2, &options));
  EXPECT_EQ(result<std::int64_t>(1), 1000);
  EXPECT_EQ(result<std::int64_t>(3), 1);
}

TEST_F(CInterfaceOnGpu, RefusesToWaitInACaptureAndLeavesItValid) {
  cudaStream_t stream = new_stream();
  const dotbench_options options = on(stream);
  cudaGraph_t graph = nullptr;
  ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(dotbench_wait(&options), DOTBENCH_BAD_ARGUMENT);
  ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
  ASSERT_CUDA(cudaGraphDestroy(graph));
}

TEST_F(CInterfaceOnGpu, ManyGraphsAndManyStreamsDoNotFillTheMemory) {
  constexpr std::int64_t kAllowed = kResults / 2 * sizeof(dotbench::detail::ScratchState);
  cudaStream_t origin = new_stream();
  sum(0, origin);
  sum(1, origin);
  std::int64_t before = free_bytes();
  for (int i = 0; i < kResults; ++i) {
    cudaGraphExec_t graph = nullptr;
    ASSERT_NO_FATAL_FAILURE(capture(i, i + 1, origin, &graph));
    ASSERT_CUDA(cudaGraphLaunch(graph, origin));
    ASSERT_CUDA(cudaGraphExecDestroy(graph));
  }
  expect_sums(kResults);
  EXPECT_LT(before - free_bytes(), kAllowed);

  ASSERT_CUDA(cudaMemset(results_, 0, kResults * sizeof(double)));
  before = free_bytes();
  for (int i = 0; i < kResults; ++i) {
    cudaStream_t stream = nullptr;
    ASSERT_CUDA(cudaStreamCreate(&stream));
    sum(i, stream);
    ASSERT_CUDA(cudaStreamDestroy(stream));
  }
  expect_sums(kResults);
  EXPECT_LT(before - free_bytes(), kAllowed);
}

TEST_F(CInterfaceOnGpu, TakesComplexNumbersThatAreAlignedOnlyToAPart) {
  const TestView x(x_ + 5, DOTBENCH_C128, {2, 2}, {2, -1});  // {{5+6i, 3+4i}, {9+10i, 7+8i}}
  const TestView y(x_ + 1, DOTBENCH_C128, {2, 2}, {0, 0});   // 1+2i
  const dotbench_options options = on(new_stream(), true);
  ASSERT_OK(dotbench_reduce(DOTBENCH_DOT, x, y, 1, results_ + 1, &options));
  ASSERT_OK(dotbench_blas(DOTBENCH_SUM, DOTBENCH_C128, kLength / 2 - 1, x_ + 1, 1, nullptr, 0,
                          results_ + 5, &options));
  const double pairs = kLength / 2 - 1;
  const double expected[] = {0, -12, 26, -20, 50, pairs * pairs, pairs * (pairs + 1), 0};
  for (int i = 0; i < 8; ++i) EXPECT_EQ(result(i), expected[i]) << i;
}

TEST_F(CInterfaceOnGpu, GoesOnAfterTheGpuIsReset) {
  for (int resets = 0; resets < 2; ++resets) {
    ASSERT_CUDA(cudaDeviceReset());
    streams_.clear();
    ASSERT_NO_FATAL_FAILURE(SetUp());
    cudaGraphExec_t graph = nullptr;
    ASSERT_NO_FATAL_FAILURE(capture(0, 2, new_stream(), &graph));
    ASSERT_CUDA(cudaGraphLaunch(graph, nullptr));
    sum(2, nullptr);
    expect_sums(3);
    ASSERT_CUDA(cudaGraphExecDestroy(graph));
  }
}

// With a driver or without one.
TEST(CInterfaceWithCuda, AGpuThatIsNotThereIsAnError) {
  const dotbench_options options{0, DOTBENCH_GPU, 0, 9999, nullptr};
  EXPECT_EQ(dotbench_wait(&options), DOTBENCH_CUDA_ERROR);
  EXPECT_THAT(dotbench_last_error(), HasSubstr("Device"));
}

TEST_F(CInterfaceOnGpu, TakesBlasIncrementsAndWritesZeroForAnEmptyVector) {
  const dotbench_options options = on(nullptr);
  ASSERT_OK(
      dotbench_blas(DOTBENCH_DOT, DOTBENCH_F64, 3, x_ + 1, -2, x_ + 1, 1, results_, &options));
  ASSERT_OK(dotbench_blas(DOTBENCH_ASUM, DOTBENCH_F64, 3, x_, -1, nullptr, 0, x_ + 9, &options));
  double dot = 0, asum = -1;
  ASSERT_CUDA(cudaMemcpy(&dot, results_, sizeof dot, cudaMemcpyDeviceToHost));
  ASSERT_CUDA(cudaMemcpy(&asum, x_ + 9, sizeof asum, cudaMemcpyDeviceToHost));
  EXPECT_EQ(dot, 5 * 1 + 3 * 2 + 1 * 3);
  EXPECT_EQ(asum, 0);
}

TEST_F(CInterfaceOnGpu, AScatterTakesTheCallersWorkspaceOrAllocatesOne) {
  // The zeros after the input serve as the index.
  const TestView index(results_ + 1, DOTBENCH_I64, {kLength}, {0});
  const dotbench_options options = on(new_stream(), true);
  dotbench_workspace given{nullptr, dotbench_workspace_bytes(kLength, 1, 1)};
  ASSERT_CUDA(cudaMalloc(&given.memory, given.bytes));
  const auto scatter = [&](const dotbench_workspace* workspace) {
    return dotbench_scatter_add(doubles(x_, kLength), nullptr, index, 0, results_, 1, workspace,
                                &options);
  };
  for (const dotbench_workspace* workspace : {&given, static_cast<dotbench_workspace*>(nullptr)}) {
    ASSERT_CUDA(cudaMemset(results_, 0, sizeof(double)));
    ASSERT_OK(scatter(workspace));
    ASSERT_OK(dotbench_wait(&options));
    double sum = 0;
    ASSERT_CUDA(cudaMemcpy(&sum, results_, sizeof sum, cudaMemcpyDeviceToHost));
    EXPECT_EQ(sum, kLength * (kLength - 1) / 2);
  }
  --given.bytes;
  EXPECT_EQ(scatter(&given), DOTBENCH_BAD_ARGUMENT);
  EXPECT_THAT(dotbench_last_error(), HasSubstr("needs a workspace of"));
  ASSERT_CUDA(cudaFree(given.memory));
}

}  // namespace
