#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "dotbench/core/launch_plan.hpp"
#include "dotbench/core/merge_dimensions.hpp"
#include "dotbench/core/view.hpp"

namespace dotbench::detail {
namespace {

auto throws(const char* words) {
  return testing::ThrowsMessage<LayoutError>(testing::HasSubstr(words));
}

const float kBuffer[400] = {};

TEST(View, MayTouchBothEndsOfItsBuffer) {
  EXPECT_EQ(View(kBuffer, 400, 19, {20, 20}, {20, -1}).data(), kBuffer + 19);
}

TEST(View, NamesTheDimensionThatLeavesTheBuffer) {
  EXPECT_THAT([] { View(kBuffer, 400, 21, {18, 20}, {1, 20}); }, throws("dimension 1 (length 20"));
  EXPECT_THAT([] { View(kBuffer, 400, 1, {3, 2}, {-1, 1}); }, throws("dimension 0 (length 3"));
  EXPECT_THAT([] { View(kBuffer, 400, 0, {3}, {INT64_MIN}); }, throws("before the start"));
  EXPECT_THAT([] { View(kBuffer, 400, 400, {1}, {1}); }, throws("starts at element 400"));
}

TEST(View, RefusesAnImpossibleShape) {
  EXPECT_THAT([] { View(kBuffer, -1); }, throws("dimension 0 has the negative length"));
  EXPECT_THAT([] { make_layout({1, 1, 1, 1, 1}, {0, 0, 0, 0, 0}); }, throws("not 5"));
  EXPECT_THAT([] { make_layout({1, 1}, {0}); }, throws("as many strides"));
  EXPECT_THAT([] { make_layout({INT64_MAX, 2}, {0, 0}); }, throws("dimension 1 takes"));
}

TEST(Layout, MismatchedShapesNameTheDimension) {
  const Layout two_by_three = make_layout({2, 3}, {3, 1});
  EXPECT_THAT(
      [&] {
        check_dot(two_by_three, make_layout({2, 4}, {4, 1}));
      },
      throws("dimension 1 of x has length 3, but dimension 1 of y has length 4"));
  EXPECT_THAT([&] { check_gemm(two_by_three, two_by_three); }, throws("dimension 0 of y"));
}

TEST(MergeDimensions, AColumnMajorMatrixIsAVectorAndItsInteriorIsNot) {
  const Layout whole = make_layout({20, 20}, {1, 20});
  const Layout interior = make_layout({18, 18}, {1, 20});
  EXPECT_EQ(merge_dimensions(whole, whole).x.rank, 1);
  EXPECT_EQ(merge_dimensions(interior, interior).x.rank, 2);
  EXPECT_EQ(merge_dimensions(interior, interior).x.strides[1], 1);
  EXPECT_EQ(merge_dimensions(whole, make_layout({20, 20}, {20, 1})).x.rank, 2);
}

TEST(LaunchPlan, SpendsNoCollectorOnOneTripUnlessItsBytesAreMany) {
  const GpuTraits h100{90, 132};
  for (const Workload workload : {Workload::plain, Workload::proven}) {
    EXPECT_EQ(plan_blocks(h100, workload, {1024, 96 << 10, false}), 1);
    EXPECT_EQ(plan_blocks(h100, workload, {1024, 512 << 10, false}), 4);
    EXPECT_GT(plan_blocks(h100, workload, {3072, 96 << 10, false}), 1);
  }
}

TEST(LaunchPlan, FitsTheScratchAndFillsAnUnknownGpu) {
  for (const GpuTraits gpu : {GpuTraits{90, 132}, {75, 2}, {86, 28}, {120, 2000}}) {
    for (Index items = 0; items < Index{1} << 40; items = items * 3 / 2 + 1) {
      for (const Workload workload : {Workload::plain, Workload::proven, Workload::read}) {
        const int blocks =
            plan_blocks(gpu, workload, {items, 32.0 * static_cast<double>(items), items % 2 == 0});
        ASSERT_GE(blocks, items > 1 << 24 ? gpu.multiprocessors : 1);
        ASSERT_LE(blocks, kMaxBlocks);
        ASSERT_LT(Index{blocks - 1} * kBlockThreads, larger<Index>(items, 1));
      }
      for (const Index rows : {1, 7, 500, 100000}) {
        const RowPlan plan = plan_rows(gpu, rows, items, false);
        ASSERT_TRUE(plan.splits == 1 || rows * plan.splits <= kMaxBlocks);
      }
    }
  }
}

}  // namespace
}  // namespace dotbench::detail
