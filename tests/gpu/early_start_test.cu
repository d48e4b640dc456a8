// A call may start before the kernel ahead of it has ended. It must still behave as if it had not.
#include <gmock/gmock.h>

#include <functional>

#include "dotbench/gpu.cuh"
#include "gpu/library_fixture.cuh"

namespace dotbench::test {

// In old_card/sum.cu, which is compiled for a card that has no early start.
void sum_compiled_for_an_old_card(const float* x, Index size, float* result, gpu::Scratch& scratch,
                                  cudaStream_t stream);

namespace {

constexpr int kRounds = 60;
constexpr Index kRows = 8;

// The worst producer: it fills the caches with the old values, and writes the new ones, and garbage
// for a result, long after it could have released the next kernel.
__global__ void produce(float* x, Index size, float value, float* result, bool releases) {
  detail::wait_for_earlier_kernels();
#if __CUDA_ARCH__ >= 900
  if (releases) asm volatile("griddepcontrol.launch_dependents;");
#endif
  float old = 0;
  for (Index i = threadIdx.x; i < detail::smaller<Index>(size, 8192); i += blockDim.x) old += x[i];
  const long long start = clock64();
  while (clock64() - start < 40000) {
  }
  for (Index i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
    x[i] = value;
  }
  *result = -1 - old;
}

// Takes the result at once, and spoils the input.
__global__ void consume(const float* result, float* kept, float* x) {
  detail::wait_for_earlier_kernels();
  *kept = *result;
  x[0] = x[kRows] = 1000;
}

// As a user's term may read what the kernel before it wrote.
struct ThroughTheReadOnlyPath {
  const float* x;
  __device__ float operator()(Index i) const { return __ldg(&x[i]); }
};

class EarlyStart : public LibraryFixture {
 protected:
  using Call = std::function<void(const float* x, Index size, float* result)>;

  // `call` must put the sum of one `share` of x, which is constant, in its first result.
  void expect_in_order(Index size, Index share, const Call& call) {
    const GpuVector<float> x(size, 0), result(kRows, 0);
    call(x.data(), size, result.data());  // Loads the kernel, which would wait for the producer.
    std::vector<float> expected;
    for (int round = 0; round < kRounds; ++round) expected.push_back(round % 7 * (size / share));
    // The neighbours know nothing of early starts, or use them too.
    for (const bool aware : {false, true}) {
      const GpuVector<float> kept(kRounds, -1), replayed(kRounds, -1);
      const auto neighbour = [&](auto kernel, detail::Shape shape, auto... arguments) {
        if (aware) return detail::launch_early(kernel, shape, scratch(), stream(), arguments...);
        detail::launch(kernel, shape, detail::Start::in_turn, stream(), arguments...);
      };
      const auto queue = [&](float* to) {
        for (int round = 0; round < kRounds; ++round) {
          neighbour(produce, {132}, x.data(), size, static_cast<float>(round % 7), result.data(),
                    aware);
          call(x.data(), size, result.data());
          neighbour(consume, {1, 1}, result.data(), to + round, x.data());
        }
      };
      queue(kept.data());
      EXPECT_EQ(kept.read(), expected) << size << (aware ? ", aware" : "");
      replay([&] { queue(replayed.data()); });
      EXPECT_EQ(replayed.read(), expected) << size << (aware ? ", aware" : "") << ", in a graph";
    }
    EXPECT_EQ(fallbacks(), 0);
  }

  static void replay(const std::function<void()>& queue) {
    cudaGraph_t graph = nullptr;
    DOTBENCH_CUDA(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
    queue();
    DOTBENCH_CUDA(cudaStreamEndCapture(stream(), &graph));
    cudaGraphExec_t runnable = nullptr;
    DOTBENCH_CUDA(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    DOTBENCH_CUDA(cudaGraphLaunch(runnable, stream()));
    DOTBENCH_CUDA(cudaStreamSynchronize(stream()));
    DOTBENCH_CUDA(cudaGraphExecDestroy(runnable));
    DOTBENCH_CUDA(cudaGraphDestroy(graph));
  }
};

TEST_F(EarlyStart, ASumStaysBetweenItsProducerAndItsConsumer) {
  for (const Index size : {1 << 10, 1 << 16, 1 << 21}) {
    expect_in_order(size, 1, [&](const float* x, Index n, float* result) {
      gpu::sum(View(x, n), result, scratch(), stream());
    });
    expect_in_order(size, 1, [&](const float* x, Index n, float* result) {
      gpu::exact_sum(View(x, n), result, scratch(), stream());
    });
    expect_in_order(size, 1, [&](const float* x, Index n, float* result) {
      gpu::sum_of(n, ThroughTheReadOnlyPath{x}, result, scratch(), stream());
    });
  }
}

TEST_F(EarlyStart, RowsAndColumnsStayBetweenTheirProducerAndTheirConsumer) {
  for (const bool by_row : {true, false}) {
    expect_in_order(1 << 18, kRows, [&](const float* x, Index n, float* results) {
      const View matrix(x, n, 0, {kRows, n / kRows}, {by_row ? n / kRows : 1, by_row ? 1 : kRows});
      gpu::sum(matrix, 1, results, scratch(), stream());
    });
  }
}

TEST_F(EarlyStart, CodeForAnOlderCardDoesNotStartEarly) {
  expect_in_order(1 << 16, 1, [&](const float* x, Index n, float* result) {
    sum_compiled_for_an_old_card(x, n, result, scratch(), stream());
  });
}

// They share the scratch, and each reads the result of the one before.
TEST_F(EarlyStart, CallsBackToBackSeeEachOther) {
  constexpr Index kCalls = 1000, kSize = 1 << 15;
  std::vector<float> first_is_one(kCalls + 1);
  first_is_one[0] = 1;
  const GpuVector<float> results(first_is_one), weights(kSize, 1.0F / kSize);
  replay([&] {
    for (float* last = results.data(); last < results.data() + kCalls; ++last) {
      gpu::dot<float>({last, kSize, 0}, weights.view(), last + 1, scratch(), stream());
    }
  });
  EXPECT_THAT(results.read(), testing::Each(1));
}

}  // namespace
}  // namespace dotbench::test
