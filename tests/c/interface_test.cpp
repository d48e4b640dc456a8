// What Python cannot reach of the C interface. tests/python covers its types, layouts and axes.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cfenv>
#include <cmath>
#include <string>
#include <thread>
#include <vector>

#include "views.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr double kNumbers[] = {3, -7, 1, 2, 5, -9};
constexpr dotbench_options kExact{1, DOTBENCH_CPU, 0, 0, nullptr};

std::string refusal(int status) {
  return status == DOTBENCH_BAD_ARGUMENT ? dotbench_last_error() : "it was not refused";
}

int sum(const dotbench_view* x, int axis = DOTBENCH_ALL_AXES,
        const dotbench_options* options = nullptr) {
  double results[6];
  return dotbench_reduce(DOTBENCH_SUM, x, nullptr, axis, results, options);
}

TEST(CInterface, NullOptionsMeanAPlainCallOnTheCpu) {
  double result = 0;
  ASSERT_EQ(dotbench_reduce(DOTBENCH_DOT, doubles(kNumbers, 3), doubles(kNumbers + 5, 3, -1),
                            DOTBENCH_ALL_AXES, &result, nullptr),
            DOTBENCH_OK);
  EXPECT_EQ(result, 3 * -9 + -7 * 5 + 1 * 2);
  EXPECT_EQ(dotbench_wait(nullptr), DOTBENCH_OK);
}

TEST(CInterface, FindsExtremesOfAVectorAndOfEachRow) {
  std::array<std::int64_t, 2> positions{};
  ASSERT_EQ(dotbench_reduce(DOTBENCH_IAMAX, doubles(kNumbers, 6), nullptr, DOTBENCH_ALL_AXES,
                            positions.data(), nullptr),
            DOTBENCH_OK);
  EXPECT_THAT(positions, ElementsAre(6, 0));

  const TestView matrix(kNumbers, DOTBENCH_F64, {2, 3}, {3, 1});
  ASSERT_EQ(dotbench_reduce(DOTBENCH_IAMIN, matrix, nullptr, 1, positions.data(), nullptr),
            DOTBENCH_OK);
  EXPECT_THAT(positions, ElementsAre(3, 1));
  EXPECT_THAT(refusal(dotbench_reduce(DOTBENCH_IAMIN, matrix, nullptr, DOTBENCH_ALL_AXES,
                                      positions.data(), nullptr)),
              HasSubstr("must be a vector"));
}

TEST(CInterface, GathersWithIndicesOfEitherWidthAndBase) {
  const double x[] = {0x1p100, 1, -0x1p100};
  const std::int32_t narrow[] = {2, 4, 2};
  const std::int64_t wide[] = {1, 6, 1};
  double result = 0;
  ASSERT_EQ(dotbench_gather(doubles(x, 3), doubles(kNumbers, 6),
                            TestView(narrow, DOTBENCH_I32, {3}, {1}), 0, &result, &kExact),
            DOTBENCH_OK);
  EXPECT_EQ(result, 5);
  const TestView index(wide, DOTBENCH_I64, {3}, {1});
  ASSERT_EQ(dotbench_gather(doubles(x, 3), doubles(kNumbers, 6), index, 1, &result, &kExact),
            DOTBENCH_OK);
  EXPECT_EQ(result, -9);
  EXPECT_THAT(
      refusal(dotbench_gather(doubles(x, 3), doubles(kNumbers, 6), index, 0, &result, nullptr)),
      HasSubstr("index[1] is 6"));
}

TEST(CInterface, AnEmptyViewNeedsNoAddressAndSumsToZero) {
  std::array<double, 2> results{1, 1};
  const TestView empty(nullptr, DOTBENCH_F64, {2, 0}, {INT64_MIN, INT64_MAX});
  ASSERT_EQ(dotbench_reduce(DOTBENCH_DOT, empty, empty, 1, results.data(), &kExact), DOTBENCH_OK);
  EXPECT_THAT(results, ElementsAre(0, 0));
  EXPECT_EQ(dotbench_reduce(DOTBENCH_DOT, empty, empty, 0, nullptr, &kExact), DOTBENCH_OK);
}

TEST(CInterface, RefusesAViewThatCannotBeRead) {
  const dotbench_view shapeless{kNumbers, DOTBENCH_F64, 1, nullptr, nullptr};
  const dotbench_view negative{kNumbers, DOTBENCH_F64, -1, nullptr, nullptr};
  const auto* odd = reinterpret_cast<const char*>(kNumbers) + 4;
  EXPECT_THAT(refusal(sum(nullptr)), HasSubstr("x is missing"));
  EXPECT_THAT(refusal(sum(&shapeless)), HasSubstr("needs a shape"));
  EXPECT_THAT(refusal(sum(&negative)), HasSubstr("negative rank"));
  EXPECT_THAT(refusal(sum(doubles(nullptr, 1))), HasSubstr("null address"));
  EXPECT_THAT(refusal(sum(doubles(kNumbers, -1))), HasSubstr("negative length"));
  EXPECT_THAT(refusal(sum(doubles(kNumbers, 2, INT64_MIN))), HasSubstr("span more than"));
  EXPECT_THAT(refusal(sum(TestView(odd, DOTBENCH_F64, {1}, {1}))), HasSubstr("not aligned"));
  EXPECT_THAT(refusal(sum(TestView(kNumbers, DOTBENCH_I64, {1}, {1}))), HasSubstr("the type 8"));
  EXPECT_THAT(refusal(sum(TestView(kNumbers, DOTBENCH_F64, {1LL << 32, 1LL << 32}, {0, 0}))),
              HasSubstr("more than 2^58"));
}

TEST(CInterface, RefusesArgumentsThatDoNotSuitTheOperation) {
  const TestView x = doubles(kNumbers, 2), floats(kNumbers, DOTBENCH_F32, {2}, {1});
  double result = 0;
  const auto reduce = [&](int operation, const dotbench_view* y, void* to) {
    return refusal(dotbench_reduce(operation, x, y, DOTBENCH_ALL_AXES, to, nullptr));
  };
  EXPECT_THAT(reduce(99, nullptr, &result), HasSubstr("no operation 99"));
  EXPECT_THAT(reduce(DOTBENCH_DOT, nullptr, &result), HasSubstr("y is missing"));
  EXPECT_THAT(reduce(DOTBENCH_DOT, floats, &result), HasSubstr("different types"));
  EXPECT_THAT(reduce(DOTBENCH_SUM, x, &result), HasSubstr("only a dot"));
  EXPECT_THAT(reduce(DOTBENCH_SUM, nullptr, nullptr), HasSubstr("the result has a null address"));
  EXPECT_THAT(refusal(sum(x, 1)), HasSubstr("no axis 1"));
  EXPECT_THAT(refusal(sum(x, -2)), HasSubstr("no axis -2"));
  EXPECT_THAT(refusal(dotbench_gather(x, x, x, 0, &result, nullptr)), HasSubstr("DOTBENCH_I32"));
  const dotbench_options elsewhere{0, 7, 0, 0, nullptr},
      no_threads{0, DOTBENCH_CPU, -1, 0, nullptr};
  EXPECT_THAT(refusal(sum(x, 0, &elsewhere)), HasSubstr("not 7"));
  EXPECT_THAT(refusal(sum(x, 0, &no_threads)), HasSubstr("-1 threads"));
}

TEST(CInterface, NamesTheTypeOfAResult) {
  EXPECT_EQ(dotbench_result_type(DOTBENCH_DOT, DOTBENCH_BF16), DOTBENCH_F32);
  EXPECT_EQ(dotbench_result_type(DOTBENCH_IAMAX, DOTBENCH_C64), DOTBENCH_I64);
  EXPECT_EQ(dotbench_result_type(DOTBENCH_SUM, DOTBENCH_I32), 0);
  EXPECT_EQ(dotbench_result_type(0, DOTBENCH_F32), 0);
}

TEST(CInterface, EachThreadHasItsOwnLastError) {
  ASSERT_EQ(sum(nullptr), DOTBENCH_BAD_ARGUMENT);
  std::thread([] {
    EXPECT_THAT(refusal(sum(doubles(kNumbers, -1))), HasSubstr("negative"));
  }).join();
  EXPECT_STREQ(dotbench_last_error(), "x is missing");
}

TEST(CInterface, AForkedChildDoesNotWaitForItsParentsThreads) {
  const std::vector<double> ones(1 << 20, 1);
  const auto total = [&] {
    constexpr dotbench_options kTwoThreads{0, DOTBENCH_CPU, 2, 0, nullptr};
    double result = 0;
    const int status = dotbench_reduce(DOTBENCH_SUM, doubles(ones.data(), 1 << 20), nullptr,
                                       DOTBENCH_ALL_AXES, &result, &kTwoThreads);
    return status == DOTBENCH_OK ? result : 0;
  };
  ASSERT_EQ(total(), 1 << 20);
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(total() == 1 << 20 ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

template <class Result = double>
Result blas(int operation, std::int64_t n, std::int64_t incx, std::int64_t incy = 1) {
  Result result = -99;
  EXPECT_EQ(dotbench_blas(operation, DOTBENCH_F64, n, kNumbers, incx, kNumbers + 1, incy, &result,
                          nullptr),
            DOTBENCH_OK)
      << dotbench_last_error();
  return result;
}

TEST(BlasCall, StartsAtTheFarEndOfANegativeIncrement) {
  EXPECT_EQ(blas(DOTBENCH_DOT, 3, 2, 1), 3 * -7 + 1 * 1 + 5 * 2);
  EXPECT_EQ(blas(DOTBENCH_DOT, 3, -2, 1), 5 * -7 + 1 * 1 + 3 * 2);
  EXPECT_EQ(blas(DOTBENCH_DOT, 3, -2, -1), 3 * -7 + 1 * 1 + 5 * 2);
  EXPECT_EQ(blas(DOTBENCH_DOT, 3, 0, 2), 3 * (-7 + 2 - 9));
  EXPECT_EQ(blas(DOTBENCH_DOT, 1, INT64_MIN, INT64_MAX), 3 * -7);
  EXPECT_EQ(blas(DOTBENCH_SUM, 3, -2), 9);
  EXPECT_EQ(blas(DOTBENCH_NRM2, 4, 0), 6);
}

TEST(BlasCall, GivesZeroWhereBlasDoes) {
  for (const std::int64_t none : {0, -1}) {
    for (const int operation : {DOTBENCH_DOT, DOTBENCH_SUM, DOTBENCH_ASUM, DOTBENCH_NRM2}) {
      EXPECT_EQ(blas(operation, none, 1), 0);
    }
    EXPECT_EQ(blas(DOTBENCH_ASUM, 3, none), 0);
    EXPECT_EQ(blas<std::int64_t>(DOTBENCH_IAMAX, none, 1), 0);
    EXPECT_EQ(blas<std::int64_t>(DOTBENCH_IAMAX, 3, none), 0);
    EXPECT_EQ(blas<std::int64_t>(DOTBENCH_IAMIN, 3, none), 0);
  }
  EXPECT_EQ(blas<std::int64_t>(DOTBENCH_IAMAX, 3, 2), 3);
}

TEST(BlasCall, TakesComplexNumbersThatAreAlignedOnlyToAPart) {
  alignas(16) double numbers[] = {0, 1, 2, 99, 99, 3, 4, -1, -1};
  const double* x = numbers + 1;
  ASSERT_EQ(dotbench_blas(DOTBENCH_DOTC, DOTBENCH_C128, 2, x, -2, x, 0, numbers + 7, &kExact),
            DOTBENCH_OK);
  EXPECT_EQ(numbers[7], 16);
  EXPECT_EQ(numbers[8], 2);
}

// The flags that a dot raises, of those that tell of the range.
int flags_of_dot(std::vector<double> x, std::vector<double> y, const dotbench_options& options) {
  double result = 0;
  std::feclearexcept(FE_ALL_EXCEPT);
  EXPECT_EQ(dotbench_blas(DOTBENCH_DOT, DOTBENCH_F64, static_cast<std::int64_t>(x.size()), x.data(),
                          1, y.data(), 1, &result, &options),
            DOTBENCH_OK);
  return std::fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID);
}

TEST(BlasCall, RaisesTheFlagOfAResultThatLeavesTheRange) {
  std::vector<double> late(1 << 20, 1);  // Another thread meets the last element.
  late.back() = 1e200;
  for (const dotbench_options& options :
       {kExact, dotbench_options{0, DOTBENCH_CPU, 2, 0, nullptr}}) {
    EXPECT_EQ(flags_of_dot({1e200}, {1e200}, options), FE_OVERFLOW);
    EXPECT_EQ(flags_of_dot(late, late, options), FE_OVERFLOW);
    EXPECT_EQ(flags_of_dot({1e-200}, {1e-200}, options), FE_UNDERFLOW);
    EXPECT_EQ(flags_of_dot({INFINITY}, {0}, options), FE_INVALID);
    EXPECT_EQ(flags_of_dot({INFINITY}, {2}, options), 0);
    EXPECT_EQ(flags_of_dot({1, 1}, {1, -1}, options), 0);
  }
  EXPECT_EQ(flags_of_dot({1e308, 1e308, -1e308}, {1, 1, 1}, kExact), 0);
}

TEST(BlasCall, RaisesNoFlagForANormWhoseSquaresLeaveTheRange) {
  for (const double scale : {0x1p600, 0x1p-600}) {
    const double x[] = {3 * scale, 4 * scale};
    double norm = 0;
    std::feclearexcept(FE_ALL_EXCEPT);
    EXPECT_EQ(dotbench_blas(DOTBENCH_NRM2, DOTBENCH_F64, 2, x, 1, nullptr, 0, &norm, nullptr),
              DOTBENCH_OK);
    EXPECT_EQ(std::fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID), 0) << scale;
    EXPECT_EQ(norm, 5 * scale);
  }
}

TEST(BlasCall, GivesAMeanPlainOrExact) {
  const double x[] = {1, 2, 6};
  double mean = 0;
  const auto call = [&](const dotbench_options* options) {
    return dotbench_blas(DOTBENCH_MEAN, DOTBENCH_F64, 3, x, 1, nullptr, 0, &mean, options);
  };
  EXPECT_EQ(call(nullptr), DOTBENCH_OK);
  EXPECT_EQ(mean, 3);
  mean = 0;
  EXPECT_EQ(call(&kExact), DOTBENCH_OK);
  EXPECT_EQ(mean, 3);
}

TEST(BlasCall, GivesAVarianceACosineAndADistance) {
  const double x[] = {1, 2, 2, 7}, y[] = {2, 1, 7, 2};
  double result = 0;
  const auto status = [&](int operation, int type, const dotbench_options* options) {
    return dotbench_blas(operation, type, type == DOTBENCH_F64 ? 4 : 2, x, 1, y, 1, &result,
                         options);
  };
  const auto value = [&](int operation) {
    EXPECT_EQ(status(operation, DOTBENCH_F64, nullptr), DOTBENCH_OK);
    return result;
  };
  EXPECT_EQ(value(DOTBENCH_VAR), 5.5);
  EXPECT_EQ(value(DOTBENCH_VAR_DDOF(2)), 11);
  EXPECT_EQ(value(DOTBENCH_VAR_DDOF(DOTBENCH_MOST_DDOF)), INFINITY);
  EXPECT_EQ(value(DOTBENCH_COSINE), 32.0 / 58);
  EXPECT_EQ(value(DOTBENCH_SQDIST), 52);
  EXPECT_THAT(refusal(status(DOTBENCH_VAR, DOTBENCH_F64, &kExact)), HasSubstr("no exact"));
  EXPECT_THAT(refusal(status(DOTBENCH_COSINE, DOTBENCH_C128, nullptr)), HasSubstr("real types"));
  EXPECT_EQ(status(DOTBENCH_VAR_DDOF(-1), DOTBENCH_F64, nullptr), DOTBENCH_BAD_ARGUMENT);
}

TEST(BlasCall, NamesTheArgumentThatItRefuses) {
  double result = 0;
  const auto refused = [](int operation, int type, const void* y, std::int64_t incy, void* to) {
    return refusal(dotbench_blas(operation, type, 2, kNumbers, 1, y, incy, to, nullptr));
  };
  EXPECT_THAT(refused(0, DOTBENCH_F64, kNumbers, 1, &result), HasSubstr("no operation 0"));
  EXPECT_THAT(refused(DOTBENCH_DOT, 0, kNumbers, 1, &result), HasSubstr("x has the type 0"));
  EXPECT_THAT(refused(DOTBENCH_DOT, DOTBENCH_F64, nullptr, 1, &result), HasSubstr("y has a null"));
  EXPECT_THAT(refused(DOTBENCH_DOT, DOTBENCH_F64, kNumbers, INT64_MIN, &result),
              HasSubstr("y has strides"));
  EXPECT_THAT(refused(DOTBENCH_DOT, DOTBENCH_F64, kNumbers, 1, nullptr), HasSubstr("the result"));
}

}  // namespace
