// The scatters, segmented sums and sparse products of the C interface, on the CPU.
#include <gmock/gmock.h>

#include "views.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr dotbench_options kExact{1, DOTBENCH_CPU, 0, 0, nullptr};
constexpr double kValues[] = {1e300, 3, -1e300, 5};

TestView list(const std::int32_t* first, std::int64_t length) {
  return {first, DOTBENCH_I32, {length}, {1}};
}

TEST(RaggedCall, AddsNumbersAndRows) {
  const std::int32_t index[] = {2, 2, 2, 1};
  double sums[2];
  ASSERT_EQ(dotbench_scatter_add(doubles(kValues, 4), nullptr, list(index, 4), 1, sums, 2, nullptr,
                                 &kExact),
            DOTBENCH_OK);
  EXPECT_THAT(sums, ElementsAre(5, 3));

  const std::int64_t starts[] = {0, 2};
  const TestView rows(kValues, DOTBENCH_F64, {2, 2}, {2, 1});
  const TestView weights(kValues + 1, DOTBENCH_F64, {2, 2}, {0, 0});
  ASSERT_EQ(dotbench_segment_sum(rows, weights, TestView(starts, DOTBENCH_I64, {2}, {1}), 0, sums,
                                 nullptr, &kExact),
            DOTBENCH_OK);
  EXPECT_THAT(sums, ElementsAre(0, 24));
}

TEST(RaggedCall, AMatrixMayMixTheWidthsOfItsIntegers) {
  const std::int32_t columns[] = {0, 1, 0, 1};
  const std::int64_t starts[] = {0, 3, 4};
  const double x[] = {1e300, 2};
  double sums[2];
  ASSERT_EQ(
      dotbench_spmv(doubles(kValues, 4), list(columns, 4), TestView(starts, DOTBENCH_I64, {3}, {1}),
                    0, doubles(x, 2), sums, nullptr, &kExact),
      DOTBENCH_OK);
  EXPECT_THAT(sums, ElementsAre(6, 10));
}

TEST(RaggedCall, NamesABadArgument) {
  const std::int32_t index[] = {0, 0, 7, 0};
  double sums[2];
  const auto expect_refused = [](int status, const char* words) {
    EXPECT_EQ(status, DOTBENCH_BAD_ARGUMENT);
    EXPECT_THAT(dotbench_last_error(), HasSubstr(words));
  };
  const auto scatter = [](const dotbench_view* x, const dotbench_view* at, double* results) {
    return dotbench_scatter_add(x, nullptr, at, 0, results, 2, nullptr, nullptr);
  };
  const TestView x(kValues, DOTBENCH_F64, {4}, {1});
  expect_refused(scatter(x, list(index, 4), sums), "index at position 2 ");
  expect_refused(scatter(nullptr, list(index, 4), sums), "x is missing");
  expect_refused(scatter(x, nullptr, sums), "the index is missing");
  expect_refused(scatter(x, x, sums), "DOTBENCH_I32 or");
  expect_refused(scatter(x, list(index, 4), nullptr), "null address");
  expect_refused(scatter(TestView(kValues, DOTBENCH_F64, {1, 1, 1, 1, 4}, {0, 0, 0, 0, 1}),
                         list(index, 1), sums),
                 "has 5 dimensions");
  expect_refused(
      dotbench_spmv(nullptr, list(index, 4), list(index, 2), 0, x, sums, nullptr, nullptr),
      "values is missing");
}

TEST(RaggedCall, TheWorkspaceIsAsTheManualStates) {
  EXPECT_EQ(dotbench_workspace_bytes(1000, 10, 1), 32768 + 1000 * (9 + 1) + 10 * (8 + 24));
  EXPECT_EQ(dotbench_workspace_bytes(1000, 10, 50), 32768 + 1000 * (9 + 50) + 10 * (8 + 24 * 8));
  EXPECT_EQ(dotbench_workspace_bytes(-1, 10, 1), -1);
  EXPECT_EQ(dotbench_workspace_bytes(1, INT64_MAX, 1), -1);
}

}  // namespace
