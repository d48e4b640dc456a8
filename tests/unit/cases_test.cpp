#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "devices/cpu_device.hpp"
#include "engine/device_problem.hpp"
#include "inputs/choose_cases.hpp"
#include "judge/reference.hpp"
#include "model/names.hpp"
#include "model/operation.hpp"
#include "unit/fake_variants.hpp"

namespace dotbench::bench {
namespace {

using fakes::dot_problem;
using testing::ElementsAre;

constexpr Type kTypes[] = {Type::f32, Type::f64, Type::f16, Type::bf16, Type::c64, Type::c128};

TEST(Names, ReadsASizeInEachSpelling) {
  EXPECT_EQ(parse_size("1000000"), 1'000'000);
  EXPECT_EQ(parse_size("2.5e6"), 2'500'000);
  EXPECT_EQ(parse_size("2^20"), 1 << 20);
  EXPECT_EQ(parse_integer("-2^3"), -8);
}

TEST(Names, RefusesAMalformedSize) {
  for (const char* text : {"", "-1", "1.5", "1e-1", "2^", "2^63", "2^-1", "1e19", "12k", " 1",
                           "nan", "0x10", "9223372036854775808"}) {
    EXPECT_THROW(parse_size(text), UsageError) << text;
  }
}

TEST(Names, ReadsAmountsOfMemory) {
  EXPECT_EQ(parse_bytes("512M"), 512U << 20U);
  EXPECT_EQ(parse_bytes("1.5GiB"), 3U << 29U);
  EXPECT_EQ(parse_bytes("2 kB"), 2000U);
  EXPECT_EQ(parse_bytes("2^20"), 1U << 20U);
  for (const char* text : {"", "G", "0", "-1G", "1X", "1GG", "inf"}) {
    EXPECT_THROW(parse_bytes(text), UsageError) << text;
  }
}

// Every number of the format, and the points at and beside each midpoint.
TEST(Elements, RoundsToTheNearest16BitNumberWithTiesToEven) {
  for (const Type type : {Type::f16, Type::bf16}) {
    const auto value = [type](std::uint16_t bits) -> double {
      return type == Type::f16 ? detail::widen(Half{bits}) : detail::widen(BFloat16{bits});
    };
    const auto rounded = [type](double x) { return round_to_16_bits(x, format_of(type)); };
    for (std::uint16_t bits = 0; std::isfinite(value(bits)); ++bits) {
      const double above =
          std::fmin(value(bits + 1), std::ldexp(2, format_of(type).greatest_exponent));
      const double middle = (value(bits) + above) / 2;
      ASSERT_EQ(rounded(value(bits)), bits);
      ASSERT_EQ(rounded(-value(bits)), bits | 0x8000U);
      ASSERT_EQ(rounded(std::nextafter(middle, 0.0)), bits);
      ASSERT_EQ(rounded(middle), bits + bits % 2);
      ASSERT_EQ(rounded(std::nextafter(middle, HUGE_VAL)), bits + 1);
    }
    EXPECT_EQ(round_to(type, 1e300), HUGE_VAL);
    EXPECT_EQ(round_to(type, 5e-324), 0);
    EXPECT_TRUE(std::isnan(round_to(type, std::nan(""))));
  }
}

TEST(Generator, TheHostReadsWhatADeviceIsFilledWith) {
  const auto cpu = open_cpu();
  const Layout layouts[] = {{1, {37}, {-3}},     {1, {9}, {0}},
                            {2, {5, 7}, {1, 8}}, {2, {5, 7}, {0, 1}},
                            {2, {4, 6}, {1, 1}}, {4, {2, 3, 2, 3}, {-50, 1, 20, 4}}};
  for (const Type type : kTypes) {
    for (const Data data : {Data::uniform, Data::wide_range, Data::whole_range}) {
      for (const Layout& layout : layouts) {
        const Problem problem{Op::dot, type,  generated_array(layout, 1), generated_array(layout),
                              {},      {data}};
        DeviceProblem placed(*cpu, problem);
        placed.load(problem);
        const ElementReader y(problem, Side::y);
        for (Index i = 0; i < layout.size(); ++i) {
          const Index at = layout.offset_of(i) * parts_of(type);
          ASSERT_EQ(load_part(type, placed.call().y.data, at), y[i].re);
          ASSERT_EQ(parts_of(type) == 2 ? load_part(type, placed.call().y.data, at + 1) : 0,
                    y[i].im);
        }
      }
    }
  }
}

TEST(Generator, UniformDataFillsItsRangeWithFullSignificands) {
  const ElementReader x(dot_problem(10'000, 1, Data::uniform, Type::f64), Side::x);
  int negative = 0;
  int odd = 0;
  double sizes = 0;
  for (Index i = 0; i < 10'000; ++i) {
    ASSERT_LE(std::fabs(x[i].re), 1);
    negative += x[i].re < 0 ? 1 : 0;
    odd += static_cast<int>(detail::bit_cast<std::uint64_t>(x[i].re) & 1U);
    sizes += std::fabs(x[i].re);
  }
  EXPECT_NEAR(negative, 5000, 200);
  EXPECT_NEAR(odd, 5000, 200);
  EXPECT_NEAR(sizes, 5000, 150);
}

TEST(Generator, ReachesTheConditionAskedFor) {
  const std::pair<Type, double> targets[] = {
      {Type::f32, 1e2}, {Type::f32, 1e20},  {Type::f32, 1e50},
      {Type::f64, 4},   {Type::f64, 1e40},  {Type::f64, 1e200},
      {Type::f16, 1e8}, {Type::bf16, 1e20}, {Type::c64, 1e12}};
  for (const auto& [type, condition] : targets) {
    for (const Index n : {1000, 65'536, 100'003}) {
      Problem problem = dot_problem(n, 1, Data::ill_conditioned, type);
      problem.recipe.condition = condition;
      EXPECT_NEAR(std::log10(compute_reference(problem).condition), std::log10(condition), 0.15)
          << name_of(type) << " " << n;
    }
  }
}

TEST(Generator, WholeRangeProductsOverflowAndYetLeaveASmallResult) {
  for (const Type type : {Type::f32, Type::f64}) {
    const Reference reference = compute_reference(dot_problem(40'001, 1, Data::whole_range, type));
    EXPECT_GT(std::ilogb(reference.magnitude[0]), 1.9 * format_of(type).greatest_exponent);
    EXPECT_NEAR(reference.exact[0], 10'001 * 2.25 * 0x1p-20, 1e-3);
  }
}

TEST(Generator, IndicesStayInTheTableAndAscendOnlyIfAsked) {
  for (const IndexOrder order : {IndexOrder::ascending, IndexOrder::random}) {
    const IndexGenerator indices{order, 7, 1000, 4000};
    std::vector<Index> all(1000);
    for (Index i = 0; i < 1000; ++i) all[i] = indices.value(i);
    const std::set<Index> distinct(all.begin(), all.end());
    EXPECT_GE(*distinct.begin(), 0);
    EXPECT_LT(*distinct.rbegin(), 4000);
    EXPECT_EQ(std::is_sorted(all.begin(), all.end()), order == IndexOrder::ascending);
    EXPECT_EQ(distinct.size() == all.size(), order == IndexOrder::ascending);
  }
}

TEST(Problem, StridesShareAnAnswerUnlessTheyRepeatElements) {
  EXPECT_EQ(answer_key(dot_problem(100, -3)), answer_key(dot_problem(100)));
  EXPECT_EQ(compute_reference(dot_problem(100, -3)).exact,
            compute_reference(dot_problem(100)).exact);
  EXPECT_NE(answer_key(dot_problem(100, 0)), answer_key(dot_problem(100)));
  EXPECT_NE(answer_key(dot_problem(100, 1, Data::positive)), answer_key(dot_problem(100)));
}

TEST(Problem, CountsEachByteOnce) {
  EXPECT_EQ(bytes_read(dot_problem(100, 8)), 800);
  Case shared_y;
  shared_y.op = Op::batched;
  shared_y.shapes = {{10, 100}, {100}};
  EXPECT_EQ(bytes_read(problem_of(shared_y)), 4400);
}

TEST(Suites, EveryCaseIsValidAndHasItsOwnId) {
  for (const Suite& suite : all_suites()) {
    std::set<std::string> ids;
    for (const Case& c : suite.cases()) EXPECT_TRUE(ids.insert(case_id(c)).second) << case_id(c);
  }
}

std::vector<std::string> ids_of(const CaseChoice& choice) {
  std::vector<std::string> ids;
  for (const Case& c : choose_cases(choice)) ids.push_back(case_id(c));
  return ids;
}

TEST(ChooseCases, AFlagKeepsTheSuitesCasesThatHaveItsValue) {
  CaseChoice choice;
  choice.suite = &find_suite("classic");
  choice.selection.types = {Type::f64};
  EXPECT_THAT(ids_of(choice), ElementsAre("dot/f64/n=2000000/uniform/cold"));
}

TEST(ChooseCases, AValueThatNoCaseHasIsPutIntoAll) {
  CaseChoice choice;
  choice.suite = &find_suite("gate");
  choice.selection.sizes = {77};
  EXPECT_THAT(ids_of(choice),
              ElementsAre("dot/f32/n=77/uniform/cold", "dot/f64/n=77/uniform/cold"));
}

}  // namespace
}  // namespace dotbench::bench
