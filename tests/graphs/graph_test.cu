// Uses of CUDA graphs that are right with cuBLAS. SharedGraphs asks for more than cuBLAS gives.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "dots.hpp"

#define OK(call) EXPECT_EQ(call, cudaSuccess)

namespace {

constexpr int kShort = 1 << 17;
constexpr int kLong = 1 << 22;  // An exact call then has spare blocks.
constexpr int kLanes = 3;
constexpr int kCalls = 10;

// A lane is a handle, an input and results of its own. The elements of lane k are k + 1.
class Graphs : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) GTEST_SKIP() << "no GPU";
    cudaGetLastError();  // An earlier test may have caused one on purpose.
    OK(cudaMalloc(&memory_, sizeof(float) * kLanes * (kLong + kCalls)));
    for (int lane = 0; lane < kLanes; ++lane) {
      put(lane, std::vector<float>(kLong, static_cast<float>(lane + 1)));
      OK(cudaStreamCreateWithFlags(&streams_.emplace_back(), cudaStreamNonBlocking));
      dots_.push_back(make_dot(GetParam()));
    }
    OK(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
    clear_results();
  }

  void TearDown() override {
    if (IsSkipped()) return;
    for (cudaStream_t stream : streams_) OK(cudaStreamDestroy(stream));
    for (cudaGraphExec_t instance : instances_) OK(cudaGraphExecDestroy(instance));
    OK(cudaEventDestroy(event_));
    OK(cudaFree(memory_));
  }

  float* input(int lane) const { return memory_ + lane * kLong; }
  float* results(int lane) const { return input(kLanes) + lane * kCalls; }

  void put(int lane, const std::vector<float>& values) const {
    OK(cudaMemcpy(input(lane), values.data(), sizeof(float) * values.size(), cudaMemcpyDefault));
    OK(cudaDeviceSynchronize());
  }

  void clear_results() const {
    OK(cudaMemset(results(0), 0, sizeof(float) * kLanes * kCalls));
    OK(cudaDeviceSynchronize());
  }

  // Each call has another length, so that a total which strays into another call shows.
  void queue(int lane, cudaStream_t stream, int n = kShort) const {
    for (int i = 0; i < kCalls; ++i) {
      dots_[lane](stream, n - 4 * i, input(0), input(lane), results(lane) + i);
    }
  }

  std::vector<float> fetch(int lane) const {
    std::vector<float> values(kCalls);
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpy(values.data(), results(lane), sizeof(float) * kCalls, cudaMemcpyDefault));
    return values;
  }

  // Of the first `lanes` lanes. It then clears the results.
  void expect_results(int lanes, int n = kShort) const {
    for (int lane = 0; lane < lanes; ++lane) {
      const std::vector<float> values = fetch(lane);
      for (int i = 0; i < kCalls; ++i) EXPECT_EQ(values[i], (lane + 1) * (n - 4 * i)) << lane;
    }
    clear_results();
  }

  template <class Body>
  cudaGraph_t capture(const Body& body) const {
    cudaGraph_t graph = nullptr;
    OK(cudaStreamBeginCapture(streams_[0], cudaStreamCaptureModeGlobal));
    body(streams_[0]);
    OK(cudaStreamEndCapture(streams_[0], &graph));
    return graph;
  }

  cudaGraph_t graph_of(int lane, int n = kShort) const {
    return capture([&](cudaStream_t stream) { queue(lane, stream, n); });
  }

  cudaGraphExec_t instance_of(cudaGraph_t graph) {
    OK(cudaGraphInstantiate(&instances_.emplace_back(), graph, 0));
    return instances_.back();
  }

  // The instance outlives its graph.
  cudaGraphExec_t only_instance_of(cudaGraph_t graph) {
    const cudaGraphExec_t instance = instance_of(graph);
    OK(cudaGraphDestroy(graph));
    return instance;
  }

  // Launches the instances on a stream each, many times.
  void expect_launches(const std::vector<cudaGraphExec_t>& instances, int lanes, int n = kShort) {
    for (int round = 0; round < 50 && !HasFailure(); ++round) {
      for (std::size_t i = 0; i < instances.size(); ++i) {
        OK(cudaGraphLaunch(instances[i], streams_[i]));
      }
      expect_results(lanes, n);
    }
  }

  std::vector<Dot> dots_;
  std::vector<cudaStream_t> streams_;
  cudaEvent_t event_ = nullptr;

 private:
  float* memory_ = nullptr;
  std::vector<cudaGraphExec_t> instances_;
};

using SharedGraphs = Graphs;

TEST_P(Graphs, BranchesMayComeFromStreamsThatHadOneHandle) {
  const cudaGraph_t graph = capture([&](cudaStream_t origin) {
    cudaEvent_t joined = nullptr;
    OK(cudaEventCreateWithFlags(&joined, cudaEventDisableTiming));
    OK(cudaEventRecord(event_, origin));
    for (int lane = 0; lane < kLanes; ++lane) {
      cudaStream_t side = nullptr;
      OK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
      OK(cudaStreamWaitEvent(side, event_));
      queue(lane, side);
      OK(cudaEventRecord(joined, side));
      OK(cudaStreamWaitEvent(origin, joined));
      OK(cudaStreamDestroy(side));
    }
    OK(cudaEventDestroy(joined));
  });
  expect_launches({only_instance_of(graph)}, kLanes);
}

TEST_P(Graphs, BranchesMayAllFollowOneCall) {
  const cudaGraph_t graph = capture([&](cudaStream_t origin) {
    queue(0, origin);
    OK(cudaEventRecord(event_, origin));
    for (const int lane : {1, 2}) OK(cudaStreamWaitEvent(streams_[lane], event_));
    for (const int lane : {1, 2}) {
      queue(lane, streams_[lane]);
      OK(cudaEventRecord(event_, streams_[lane]));
      OK(cudaStreamWaitEvent(origin, event_));
    }
  });
  expect_launches({only_instance_of(graph)}, kLanes);
}

TEST_P(Graphs, OneStreamMayMakeSeveralBranches) {
  const cudaGraph_t graph = capture([&](cudaStream_t stream) {
    for (int lane = 0; lane < kLanes; ++lane) {
#if CUDART_VERSION >= 13000
      OK(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0,
                                             cudaStreamSetCaptureDependencies));
#else
      OK(cudaStreamUpdateCaptureDependencies(stream, nullptr, 0, cudaStreamSetCaptureDependencies));
#endif
      queue(lane, stream);
    }
  });
  expect_launches({only_instance_of(graph)}, kLanes);
}

TEST_P(Graphs, SeveralRunBesideEachOtherAndBesideCalls) {
  const cudaGraphExec_t first = only_instance_of(graph_of(1));
  const cudaGraphExec_t second = only_instance_of(graph_of(2));
  for (int round = 0; round < 50 && !HasFailure(); ++round) {
    OK(cudaGraphLaunch(first, streams_[1]));
    OK(cudaGraphLaunch(second, streams_[2]));
    queue(0, streams_[0]);
    expect_results(kLanes);
  }
}

TEST_P(Graphs, ClonesInstancesAndParentsOutliveTheOriginal) {
  const cudaGraph_t original = graph_of(0);
  cudaGraph_t clone = nullptr, parent = nullptr;
  cudaGraphNode_t child = nullptr;
  OK(cudaGraphClone(&clone, original));
  OK(cudaGraphCreate(&parent, 0));
  OK(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, original));
  const auto copies = {instance_of(original), only_instance_of(original), only_instance_of(clone),
                       only_instance_of(parent)};
  const cudaGraphExec_t later = only_instance_of(graph_of(1));
  for (const cudaGraphExec_t copy : copies) expect_launches({copy, later}, 2);
}

TEST_P(Graphs, TheirEdgesCanBeListedWithoutEdgeData) {
  for (const int n : {kShort, kLong}) {
    const cudaGraph_t graph = graph_of(0, n);
    std::size_t count = 100;
    std::vector<cudaGraphNode_t> from(count), to(count);
#if CUDART_VERSION >= 13000
    OK(cudaGraphGetEdges(graph, from.data(), to.data(), nullptr, &count));
#else
    OK(cudaGraphGetEdges(graph, from.data(), to.data(), &count));
#endif
    EXPECT_GE(count, kCalls - 1U);
    OK(cudaGraphDestroy(graph));
  }
}

TEST_P(Graphs, AnInstanceCanBeUpdatedToAnyLength) {
  const cudaGraphExec_t instance = only_instance_of(graph_of(0));
  for (const int n : {kLong, 1000, kShort}) {
    const cudaGraph_t update = graph_of(0, n);
    cudaGraphExecUpdateResultInfo info{};
    OK(cudaGraphExecUpdate(instance, update, &info)) << n;
    OK(cudaGraphDestroy(update));
    expect_launches({instance, only_instance_of(graph_of(1, n))}, 2, n);
  }
}

#if CUDART_VERSION >= 13000
__global__ void repeat_until_last(cudaGraphConditionalHandle loop, float* turns) {
  cudaGraphSetConditional(loop, ++*turns < 3);
}

TEST_P(Graphs, TheBodyOfALoopMayHoldCalls) {
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t loop = nullptr;
  cudaGraphNodeParams node{};
  node.type = cudaGraphNodeTypeConditional;
  node.conditional.type = cudaGraphCondTypeWhile;
  node.conditional.size = 1;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphConditionalHandleCreate(&node.conditional.handle, graph, 1,
                                      cudaGraphCondAssignDefault));
  OK(cudaGraphAddNode(&loop, graph, nullptr, nullptr, 0, &node));
  OK(cudaStreamBeginCaptureToGraph(streams_[0], node.conditional.phGraph_out[0], nullptr, nullptr,
                                   0, cudaStreamCaptureModeGlobal));
  queue(0, streams_[0]);
  repeat_until_last<<<1, 1, 0, streams_[0]>>>(node.conditional.handle, results(2));
  OK(cudaGetLastError());
  OK(cudaStreamEndCapture(streams_[0], nullptr));
  const cudaGraphExec_t instance = only_instance_of(graph);
  OK(cudaGraphLaunch(instance, streams_[0]));
  EXPECT_EQ(fetch(2)[0], 3);
  clear_results();
  expect_launches({instance, only_instance_of(graph_of(1))}, 2);
}
#endif

TEST_P(Graphs, ALongChainOfCallsTakesLittleMemory) {
  std::size_t before = 0, after = 0, total = 0;
  OK(cudaGraphDestroy(graph_of(0)));
  OK(cudaMemGetInfo(&before, &total));
  const cudaGraph_t graph = capture([&](cudaStream_t stream) {
    for (int i = 0; i < 200; ++i) {
      OK(cudaMemsetAsync(results(0), 0, sizeof(float) * kCalls, stream));
      queue(0, stream);
    }
  });
  OK(cudaMemGetInfo(&after, &total));
  EXPECT_LT(before, after + (32 << 20));
  OK(cudaGraphLaunch(only_instance_of(graph), streams_[0]));
  expect_results(1);
}

TEST_P(SharedGraphs, InstancesOfOneGraphMayRunAtOnce) {
  for (const int n : {kShort, kLong}) {
    const cudaGraph_t graph = graph_of(0, n);
    expect_launches({instance_of(graph), instance_of(graph), only_instance_of(graph)}, 1, n);
  }
}

// Every pair cancels, so an exact call must redo its sum.
TEST_P(SharedGraphs, InstancesOfASumThatCancelsMayRunAtOnce) {
  std::vector<float> values(kLong);
  for (int i = 0; i < kLong; i += 2) {
    values[i] = std::ldexp(1.5F, i % 202 - 100);
    values[i + 1] = -values[i];
  }
  values[0] = 0x1p-120F;
  values[1] = 0;
  put(1, values);
  queue(1, streams_[0], kLong);
  const std::vector<float> uncaptured = fetch(1);
  const cudaGraph_t graph = graph_of(1, kLong);
  const cudaGraphExec_t first = instance_of(graph), second = only_instance_of(graph);
  clear_results();
  OK(cudaGraphLaunch(first, streams_[0]));
  OK(cudaGraphLaunch(second, streams_[1]));
  EXPECT_EQ(fetch(1), uncaptured);
}

INSTANTIATE_TEST_SUITE_P(PlainAndExact, Graphs, testing::Bool());
INSTANTIATE_TEST_SUITE_P(PlainAndExact, SharedGraphs, testing::Bool());

}  // namespace
