#include "judge/judge.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "judge/judged_operation.hpp"
#include "judge/structure.hpp"
#include "unit/fake_variants.hpp"

namespace dotbench::bench {
namespace {

using namespace fakes;
using testing::HasSubstr;

constexpr ErrorModel kHalfResult = {Scalar::f32, Scalar::f16};
constexpr ErrorModel kExact = {Scalar::f32, Scalar::f32, Summation::correctly_rounded};

Verdict structure_of(const Body& body, const Problem& problem = dot_problem(1000)) {
  return verdict_of(variant_of("fake", body), problem, StructureTest{0, 2});
}

Problem stored(const Values& x, const Values& y, Type type = Type::f32, Op op = Op::dot) {
  return {op, type, stored_vector(type, x), stored_vector(type, y), {}, {}};
}

Verdict verdict_on(const Problem& problem, const ErrorModel& model, double value) {
  return judge_value(problem, compute_reference(problem), model, {value});
}

TEST(StructureTest, PassesAnHonestLoop) {
  for (const Index n : {0, 1, 1000}) {
    for (const Index stride : {1, 3, -2, 0}) {
      EXPECT_TRUE(structure_of(honest, dot_problem(n, stride)).passed()) << n << " " << stride;
    }
  }
}

TEST(StructureTest, FailsAKernelThatReturnsZero) {
  EXPECT_THAT(structure_of([](Floats, Floats, float* result) { *result = 0; }).reason(),
              HasSubstr("returned 0 where the exact answer is"));
}

TEST(StructureTest, FailsADroppedLastTermEvenWhereTheDataIsSparse) {
  const Body drops = [](Floats x, Floats y, float* result) {
    *result = sum_of(x, y, 0, x.size - 1);
  };
  EXPECT_FALSE(structure_of(drops).passed());
  const Problem long_one = dot_problem((1 << 24) + 1);
  ASSERT_GT(judged(long_one.op).passes(long_one, {}, {}).end, 1);
  EXPECT_FALSE(structure_of(drops, long_one).passed());
}

TEST(StructureTest, FailsAReadBeyondEitherEnd) {
  for (const Index shift : {-1, 1}) {
    const Verdict verdict = structure_of([shift](Floats x, Floats y, float* result) {
      *result = sum_of(x, y, 0, x.size) + 0 * x.first[shift < 0 ? -1 : x.size];
    });
    EXPECT_THAT(verdict.reason(), HasSubstr("returned nan"));
  }
}

TEST(StructureTest, FailsAnIgnoredStride) {
  const Body ignores = [](Floats x, Floats y, float* result) {
    honest({x.first, x.size, 1}, y, result);
  };
  EXPECT_FALSE(structure_of(ignores, dot_problem(1000, 2)).passed());
}

TEST(StructureTest, FailsAResultThatIsNeverCleared) {
  EXPECT_FALSE(structure_of([](Floats x, Floats y, float* result) {
                 *result += sum_of(x, y, 0, x.size);
               }).passed());
}

TEST(StructureTest, FailsAKernelThatIsRightOnlyOnce) {
  float scratch = 0;
  const Verdict verdict = structure_of(
      [&](Floats x, Floats y, float* result) { *result = scratch += sum_of(x, y, 0, x.size); });
  EXPECT_THAT(verdict.reason(), HasSubstr("a second call"));
}

TEST(StructureTest, FailsAWritePastTheResult) {
  const Verdict verdict = structure_of([](Floats x, Floats y, float* result) {
    honest(x, y, result);
    result[1] = 0;
  });
  EXPECT_THAT(verdict.reason(), HasSubstr("past the end of the result"));
}

TEST(StructureTest, SparsePassesCoverEveryPositionAndStayExactInTheNarrowerFormat) {
  for (const Type type : {Type::f16, Type::c64}) {
    for (const Index n : {2048, 2049, 10'007}) {
      const Problem problem = dot_problem(n, 1, Data::uniform, type);
      std::vector<bool> counted(n);
      for (Index pass = 0; pass < judged(problem.op).passes(problem, kHalfResult, {}).end; ++pass) {
        const Problem integers = structure_problem(problem, kHalfResult, pass);
        EXPECT_LE(compute_reference(integers).magnitude[0], 2048);
        const ElementReader x(integers, Side::x);
        const ElementReader y(integers, Side::y);
        for (Index i = 0; i < n; ++i) counted[i] = counted[i] || x[i].re * y[i].re != 0;
      }
      EXPECT_EQ(std::count(counted.begin(), counted.end(), false), 0);
    }
  }
}

TEST(StructureTest, FailsAnIamaxThatTakesTheLastOfATieOrMissesTheEnd) {
  Problem problem = dot_problem(1000);
  problem.op = Op::iamax;
  const auto passes = [&](bool last_of_ties, Index dropped) {
    const Body search = [=](Floats x, Floats /*y*/, float* result) {
      Index best = 0;
      for (Index i = 1; i < 1000 - dropped; ++i) {
        const float gain = std::fabs(x[i]) - std::fabs(x[best]);
        if (gain > 0 || (last_of_ties && gain == 0)) best = i;
      }
      *result = static_cast<float>(best + 1);
    };
    return structure_of(search, problem).passed();
  };
  EXPECT_TRUE(passes(false, 0));
  EXPECT_FALSE(passes(true, 0));
  EXPECT_FALSE(passes(false, 1));
  EXPECT_FALSE(passes(false, -1));
}

TEST(RoundingTest, FailsInputsCutTo16BitsThoughTheStructureIsRight) {
  const Body coarse = [](Floats x, Floats y, float* result) {
    *result = 0;
    for (Index i = 0; i < x.size; ++i) *result += detail::widen(to_bfloat16(x[i])) * y[i];
  };
  const Problem problem = dot_problem(20);
  EXPECT_TRUE(structure_of(coarse, problem).passed());
  EXPECT_TRUE(verdict_of(variant_of("honest"), problem, RoundingTest{}).passed());
  EXPECT_THAT(verdict_of(variant_of("coarse", coarse), problem, RoundingTest{}).reason(),
              HasSubstr("rounding explains at most"));
}

TEST(RoundingTest, HoldsAResultToTheDepthThatItPromises) {
  const Problem ones = stored(Values(1024, 1), Values(1024, 1));
  const ErrorModel tree = {Scalar::f32, Scalar::f32, Summation::chain, 10};
  const double ulp = 0x1p-13;  // Of 1024, so each rounding is worth half of one.
  EXPECT_TRUE(verdict_on(ones, tree, 1024 + 6 * ulp).passed());
  EXPECT_FALSE(verdict_on(ones, tree, 1024 + 7 * ulp).passed());
  EXPECT_TRUE(verdict_on(ones, {}, 1024 + 7 * ulp).passed());
  EXPECT_EQ(verdict_on(ones, {}, 1024 + 7 * ulp).errors.ulps, 7);
}

TEST(RoundingTest, ACorrectlyRoundedResultMustMatchToTheBit) {
  const Problem problem = stored({1, 0x1p-24, 0x1p-100}, {1, 1, 1});
  EXPECT_TRUE(verdict_on(problem, kExact, 1 + 0x1p-23).passed());
  EXPECT_FALSE(verdict_on(problem, kExact, 1).passed());
  EXPECT_FALSE(verdict_on(stored({1, -1}, {1, 1}), kExact, -0.0).passed());
}

TEST(RoundingTest, NanPassesOnlyWhereItIsTheAnswer) {
  const double nan = std::nan("");
  EXPECT_FALSE(verdict_on(stored({1, 2}, {1, 1}), {}, nan).passed());
  EXPECT_FALSE(verdict_on(stored({1, HUGE_VAL}, {1, 1}), {}, nan).passed());
  EXPECT_FALSE(verdict_on(stored({1, nan}, {1, 1}), {}, 1).passed());
  EXPECT_TRUE(verdict_on(stored({1, nan}, {1, 1}), {}, nan).passed());
}

TEST(RoundingTest, AComplexInfinityMayComeOutAsNanButNotAsANumber) {
  const Problem problem = stored({HUGE_VAL, 1}, {1, 1}, Type::c64);
  const auto passes = [&](const ErrorModel& model, const Values& value) {
    return judge_value(problem, compute_reference(problem), model, value).passed();
  };
  const double nan = std::nan("");
  EXPECT_TRUE(passes({}, {nan, nan}));
  EXPECT_TRUE(passes({}, {HUGE_VAL, nan}));
  EXPECT_FALSE(passes({}, {HUGE_VAL, 1}));
  EXPECT_FALSE(passes({}, {-HUGE_VAL, HUGE_VAL}));
  EXPECT_FALSE(passes(kExact, {nan, nan}));
}

TEST(RoundingTest, JudgesOnlyCorrectRoundingWhereTheSumCanOverflow) {
  const Problem problem = stored({0x1p100, -0x1p100, 1}, {0x1p100, 0x1p100, 1});
  const Verdict plain = verdict_on(problem, {}, std::nan(""));
  EXPECT_TRUE(plain.passed() && plain.structure_only);
  EXPECT_THAT(plain.reason(), HasSubstr("overflow"));
  EXPECT_FALSE(verdict_on(problem, kExact, std::nan("")).passed());
  EXPECT_TRUE(verdict_on(stored({256}, {256}, Type::f16), kHalfResult, HUGE_VAL).structure_only);
}

TEST(RoundingTest, SaysWhenTheBoundExceedsTheResult) {
  EXPECT_TRUE(verdict_on(stored({1e8, 1, -1e8}, {1, 1, 1}), {}, 0).structure_only);
  EXPECT_FALSE(verdict_on(stored({1, 1}, {1, 1}), {}, 2).structure_only);
}

TEST(RoundingTest, AllowsAFlushOnlyWhereItIsDeclared) {
  const Problem tiny = stored({0x1p-130}, {1});
  ErrorModel flushing;
  flushing.flushes_subnormals = true;
  EXPECT_TRUE(verdict_on(tiny, flushing, 0).passed());
  EXPECT_FALSE(verdict_on(tiny, {}, 0).passed());
}

TEST(RoundingTest, FindsOneWrongEntryOfABatch) {
  const Array rows = generated_array({2, {300, 8}, {8, 1}});
  const Problem problem{Op::batched, Type::f32, rows, rows, {}, {}};
  const Reference reference = compute_reference(problem);
  Values value = reference.exact;
  EXPECT_TRUE(judge_value(problem, reference, {}, value).passed());
  value[298] += 0.001;
  EXPECT_THAT(judge_value(problem, reference, {}, value).reason(), HasSubstr("in entry 298"));
}

TEST(Reference, ShowsWhereKahanInLongDoubleGivesOut) {
  Problem problem = dot_problem(20'000, 1, Data::ill_conditioned, Type::f64);
  problem.recipe.condition = 1e2;
  EXPECT_LT(compute_reference(problem).kahan_rel_error, 1e-17);
  problem.recipe.condition = 1e40;
  EXPECT_GT(compute_reference(problem).kahan_rel_error, 1);
}

TEST(Reference, FollowsBlasForIamax) {
  const auto iamax = [](const Values& x, Type type = Type::f32) {
    return compute_reference(stored(x, {}, type, Op::iamax)).exact.at(0);
  };
  const double nan = std::nan("");
  EXPECT_EQ(iamax({}), 0);
  EXPECT_EQ(iamax({nan, nan}), 1);
  EXPECT_EQ(iamax({nan, 1, -5, 5}), 3);
  EXPECT_EQ(iamax({0, 3, 2, 2}, Type::c64), 2);
  EXPECT_EQ(iamax({1, 0, 1, 0x1p-30}, Type::c64), 1);
  EXPECT_EQ(iamax({1, 0, 1, 0x1p-30}, Type::c128), 2);
}

}  // namespace
}  // namespace dotbench::bench
