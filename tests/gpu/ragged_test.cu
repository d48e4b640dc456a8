#include <gmock/gmock.h>

#include <any>
#include <list>

#include "gpu_test.cuh"
#include "support/ragged_cases.hpp"

namespace dotbench::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::IsNan;
using testing::ThrowsMessage;

class GpuRagged : public GpuTest {
 public:
  template <class T>
  const T* put(const std::vector<T>& values) {
    const auto array = std::make_shared<DeviceArray<T>>(upload(values));
    arrays_.emplace_back(array);
    return array->data();
  }

  // The results lie between two numbers that must stay as they are.
  template <class Real, class Call>
  std::vector<Real> results(std::size_t count, const Call& call) {
    const DeviceArray<Real> array = upload(std::vector<Real>(count + 2, -7));
    call(array.data() + 1);
    const std::vector<Real> values = array.read();
    EXPECT_EQ(values.front(), -7);
    EXPECT_EQ(values.back(), -7);
    return {values.begin() + 1, values.end() - 1};
  }

  template <class... Arguments>
  void scatter_add(bool exact, const Arguments&... all) {
    exact ? gpu::exact_scatter_add(all..., workspace(), stream())
          : gpu::scatter_add(all..., workspace(), stream());
  }
  template <class... Arguments>
  void segment_sum(bool exact, const Arguments&... all) {
    exact ? gpu::exact_segment_sum(all..., workspace(), stream())
          : gpu::segment_sum(all..., workspace(), stream());
  }
  template <class... Arguments>
  void spmv(bool exact, const Arguments&... all) {
    exact ? gpu::exact_spmv(all..., workspace(), stream())
          : gpu::spmv(all..., workspace(), stream());
  }

 protected:
  // One for all calls, so that each meets what others left in it.
  gpu::Workspace& workspace() {
    if (!workspace_) workspace_ = std::make_unique<gpu::Workspace>(1 << 22, 1 << 16, 1);
    return *workspace_;
  }
  void fit_workspace(Index terms, Index outputs, Index width) {
    workspace_ = std::make_unique<gpu::Workspace>(terms, outputs, width);
  }

 private:
  std::list<std::any> arrays_;
  std::unique_ptr<gpu::Workspace> workspace_;
};

template <class T>
class GpuRaggedOf : public GpuRagged {};
using Elements = testing::Types<float, double, Half, BFloat16>;
TYPED_TEST_SUITE(GpuRaggedOf, Elements);

TYPED_TEST(GpuRaggedOf, PlainCallsAddEveryTermOnce) {
  expect_right_on_every_shape<TypeParam, GpuRagged>(*this, RaggedData::small_integers, false);
  EXPECT_EQ(this->workspace().check(this->stream()), 0);
}

TYPED_TEST(GpuRaggedOf, ExactCallsRoundOnceInOnePass) {
  expect_right_on_every_shape<TypeParam, GpuRagged>(*this, RaggedData::normal, true);
  EXPECT_LT(this->workspace().check(this->stream()), 50);
}

TYPED_TEST(GpuRaggedOf, ExactCallsRedoWhatTheyDecline) {
  expect_right_on_every_shape<TypeParam, GpuRagged>(*this, RaggedData::hard, true);
  EXPECT_GT(this->workspace().check(this->stream()), 50);
}

TEST_F(GpuRagged, ManyLongSegmentsAreRight) {
  std::vector<Index> lengths(4000, 200);
  for (std::size_t j = 0; j < lengths.size(); j += 100) lengths[j] = 1500 + 97 * j / 10;
  const RaggedCase<float> given({lengths, 1, true}, RaggedData::hard, 1);
  EXPECT_TRUE(same_bits(scattered<int>(*this, given, true, 0), given.expected));
  EXPECT_TRUE(same_bits(multiplied<int>(*this, given, true, 0), given.expected));
}

TEST_F(GpuRagged, PlainSegmentsAndProductsRepeatTheirBits) {
  const RaggedCase<float> given({{5, 90'000, 700, 0, 30'000}, 1, true}, RaggedData::normal, 1);
  const auto by_starts = segmented<int>(*this, given, false, 0);
  const auto by_matrix = multiplied<int>(*this, given, false, 0);
  for (int run = 0; run < 10; ++run) {
    EXPECT_EQ(segmented<int>(*this, given, false, 0), by_starts);
    EXPECT_EQ(multiplied<int>(*this, given, false, 0), by_matrix);
  }
}

TEST_F(GpuRagged, FollowsStrides) { expect_strides_are_followed<GpuRagged>(*this); }

TEST_F(GpuRagged, ABadIndexOrStartMakesEveryResultNanUntilItIsChecked) {
  expect_faults_are_reported<GpuRagged>(*this, [&](Index count, const auto& call,
                                                   const char* words) {
    EXPECT_THAT(results<float>(count, call), Each(IsNan()));
    EXPECT_THAT([&] { workspace().check(stream()); }, ThrowsMessage<LayoutError>(HasSubstr(words)));
    EXPECT_EQ(workspace().check(stream()), 0);
  });
}

// Segments just long enough to be cut into chunks need the most.
TEST_F(GpuRagged, TheStatedWorkspaceSufficesAndASmallerOneIsRefused) {
  for (const Index width : {1, 8, 33}) {
    std::vector<Index> lengths(3000, 0);
    std::fill_n(lengths.begin(), 60, 65);
    const RaggedCase<double> given({lengths, width, true}, RaggedData::hard, 1);
    fit_workspace(given.terms(), given.outputs(), width);
    EXPECT_TRUE(same_bits(scattered<int>(*this, given, true, 0), given.expected));
    EXPECT_TRUE(same_bits(segmented<int>(*this, given, true, 0), given.expected));
    fit_workspace(given.terms() - 1, given.outputs(), width);
    EXPECT_THAT([&] { scattered<int>(*this, given, true, 0); },
                ThrowsMessage<LayoutError>(HasSubstr("needs a workspace of")));
  }
}

TEST_F(GpuRagged, ACapturedCallFollowsNewDataThroughBothPasses) {
  const DeviceArray<double> x = upload(std::vector<double>(5));
  const DeviceArray<double> sums = upload(std::vector<double>(2));
  const View<int> index(put(std::vector<int>{0, 0, 0, 0, 0}), 5),
      starts(put(std::vector<int>{0, 5}), 2);
  workspace();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  DOTBENCH_CUDA(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
  scatter_add(true, x.view(), index, 0, sums.data(), 1);
  segment_sum(true, x.view(), starts, 0, sums.data() + 1);
  DOTBENCH_CUDA(cudaStreamEndCapture(stream(), &graph));
  DOTBENCH_CUDA(cudaGraphInstantiate(&runnable, graph, 0));
  for (const double large : {2.0, 0x1p1023, 4.0}) {
    const double values[] = {large, large, 1 / large, -large, -large};
    device().copy(x.data(), values, sizeof values);
    DOTBENCH_CUDA(cudaGraphLaunch(runnable, stream()));
    EXPECT_THAT(sums.read(), Each(1 / large));
  }
  DOTBENCH_CUDA(cudaGraphExecDestroy(runnable));
  DOTBENCH_CUDA(cudaGraphDestroy(graph));
}

}  // namespace
}  // namespace dotbench::test
