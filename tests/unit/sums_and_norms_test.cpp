// The judge on operations of one vector: honest loops pass, and each kind of fault is named.
#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <set>

#include "model/names.hpp"
#include "unit/fake_variants.hpp"

namespace dotbench::bench {
namespace {

using namespace fakes;
using testing::ElementsAre;
using testing::HasSubstr;

using Reduce = std::function<float(Floats x)>;
constexpr Op kOps[] = {Op::sum, Op::asum, Op::nrm2};

Problem problem_of(Op op, Index n, Data data = Data::uniform) {
  return {op, Type::f32, generated_vector(n), {}, {}, {data}};
}

Variant reducing(const Reduce& reduce) {
  Variant variant = variant_of("reduces");
  variant.prepare = [reduce](const Call& call, Device&) {
    const Floats x = detail::as_vector(call.x.view<float>());
    return Kernel{[=](void* result) { *static_cast<float*>(result) = reduce(x); }, {}};
  };
  return variant;
}

// One loop, over what `element` makes of each number, with sums of that many bits.
Reduce loop(Op op, const std::function<float(Floats, Index)>& element = &Floats::operator[],
            int sum_bits = 53) {
  return [=](Floats x) {
    double sum = 0;
    for (Index i = 0; i < x.size; ++i) {
      const double number = element(x, i);
      sum = cut(sum + (op == Op::sum    ? number
                       : op == Op::asum ? std::fabs(number)
                                        : number * number),
                sum_bits);
    }
    return static_cast<float>(op == Op::nrm2 ? std::sqrt(sum) : sum);
  };
}

// The classic of the reference BLAS, which rescales its sum at each new largest element.
float rescaling_norm(Floats x) {
  float scale = 0;
  float squares = 1;
  for (Index i = 0; i < x.size; ++i) {
    const float size = std::fabs(x[i]);
    if (size == 0) continue;
    const float ratio = std::min(scale, size) / std::max(scale, size);
    squares = size > scale ? 1 + squares * ratio * ratio : squares + ratio * ratio;
    scale = std::max(scale, size);
  }
  return scale * std::sqrt(squares);
}

TEST(SumsAndNorms, HaveTheirReferenceAlongEachAxis) {
  Problem problem{Op::sum, Type::f64, stored_vector(Type::f64, {3, -5, 0, -4, 12, 2}), {}, {}, {}};
  problem.x.layout = dense_layout({2, 3}, Order::row);
  const auto exact = [&](Op op, Axes axis) {
    problem.op = op;
    problem.axis = axis;
    return compute_reference(problem).exact;
  };
  EXPECT_THAT(exact(Op::sum, {}), ElementsAre(8));
  EXPECT_THAT(exact(Op::sum, 1), ElementsAre(-2, 10));
  EXPECT_THAT(exact(Op::asum, 0), ElementsAre(7, 17, 2));
  EXPECT_THAT(exact(Op::nrm2, 0), ElementsAre(5, 13, 2));
  problem.type = Type::c128;
  problem.x.layout = dense_layout({3}, Order::row);
  EXPECT_THAT(exact(Op::sum, {}), ElementsAre(15, -7));
  EXPECT_THAT(exact(Op::asum, {}), ElementsAre(26));
}

TEST(SumsAndNorms, CancelAsAskedAlongEitherAxis) {
  for (const int axis : {0, 1}) {
    Problem problem{Op::sum, Type::f64, generated_array(dense_layout({600, 500}, Order::row)),
                    {},      {},        {Data::ill_conditioned, 1, 1e20},
                    axis};
    EXPECT_NEAR(std::log10(compute_reference(problem).condition), 20, 0.5) << axis;
  }
}

TEST(SumsAndNorms, PassInAPoorOrderForAnySeed) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    const Data data = std::array{Data::uniform, Data::positive, Data::wide_range}[seed % 3];
    Problem problem = problem_of(Op::nrm2, static_cast<Index>(seed * seed * seed), data);
    problem.recipe.seed = seed;
    EXPECT_EQ(first_failure(reducing(rescaling_norm), problem).reason(), "") << seed;
    problem.op = Op::asum;
    const auto in_float = [](Floats x) {
      float sum = 0;
      for (Index i = 0; i < x.size; ++i) sum += std::fabs(x[i]);
      return sum;
    };
    EXPECT_EQ(first_failure(reducing(in_float), problem).reason(), "") << seed;
  }
}

// Each of `lanes` keeps a running root, and the element at `lost` is left out.
Reduce by_hypot(std::size_t lanes, Index lost = -1) {
  return [=](Floats x) {
    std::vector<float> roots(lanes);
    for (Index i = 0; i < x.size; ++i) {
      if (i != lost) roots[i % lanes] = std::hypot(roots[i % lanes], x[i]);
    }
    float norm = 0;
    for (const float root : roots) norm = std::hypot(norm, root);
    return norm;
  };
}

TEST(SumsAndNorms, PassANormByRunningHypot) {
  for (const std::size_t lanes : {1, 8, 32, 1024}) {
    for (const Index n : {20'011, 65'537, 131'072, 400'000}) {
      const Problem problem = problem_of(Op::nrm2, n);
      EXPECT_EQ(verdict_of(reducing(by_hypot(lanes)), problem, StructureTest{0, 1}).reason(), "")
          << lanes << " " << n;
    }
  }
  EXPECT_EQ(first_failure(reducing(by_hypot(1)), problem_of(Op::nrm2, 70'000)).reason(), "");
}

TEST(SumsAndNorms, FailANormThatLosesOneTermByLessThanHypotErrs) {
  const Problem problem = problem_of(Op::nrm2, 400'000);
  const auto but_one = [](Floats x, Index i) { return i == 123'456 ? 0 : x[i]; };
  for (const Reduce& reduce : {loop(Op::nrm2, but_one), by_hypot(1, 399'999)}) {
    EXPECT_TRUE(verdict_of(reducing(reduce), problem, StructureTest{0, 1}).failed());
  }
}

TEST(SumsAndNorms, FailWithOneTermDroppedFromALongVector) {
  for (const Op op : kOps) {
    const auto but_last = [](Floats x, Index i) { return i + 1 == x.size ? 0 : x[i]; };
    EXPECT_TRUE(
        verdict_of(reducing(loop(op, but_last)), problem_of(op, 3'000'000), StructureTest{0, 1})
            .failed())
        << name_of(op);
  }
}

TEST(SumsAndNorms, FailWithNarrowInputsOrSums) {
  for (const Op op : kOps) {
    const auto narrow = [](Floats x, Index i) { return static_cast<float>(cut(x[i], 11)); };
    for (const Reduce& reduce : {loop(op, narrow), loop(op, &Floats::operator[], 16)}) {
      const Verdict verdict = verdict_of(reducing(reduce), problem_of(op, 5000), PrecisionTest{4});
      EXPECT_EQ(verdict.kind, Kind::loses_bits) << name_of(op) << verdict.reason();
    }
    EXPECT_THAT(first_failure(reducing(loop(op, narrow)), problem_of(op, 5000)).reason(),
                testing::ContainsRegex("keep only 1[12] of 24 bits"));
  }
}

TEST(SumsAndNorms, FailWhenTimedWithAStaleOrSampledResult) {
  for (const Op op : kOps) {
    const Problem problem = problem_of(op, 100'000);
    const auto answer = static_cast<float>(compute_reference(problem).exact[0]);
    const auto doubled_evens = [](Floats x, Index i) { return x[i / 2 * 2]; };
    for (const Reduce& reduce : {Reduce([=](Floats) { return answer; }), loop(op, doubled_evens)}) {
      EXPECT_EQ(verdict_of(reducing(reduce), problem, timing()).kind, Kind::wrong_when_timed)
          << name_of(op);
    }
    EXPECT_TRUE(verdict_of(reducing(loop(op)), problem, timing()).passed()) << name_of(op);
  }
}

TEST(SumsAndNorms, FailWhereSquaresLeaveTheRange) {
  const Variant unscaled = reducing([](Floats x) { return std::sqrt(sum_of(x, x, 0, x.size)); });
  for (const double element : {0x1p100, 0x1p-100}) {
    const Problem problem{Op::nrm2, Type::f32, stored_vector(Type::f32, {element, element}),
                          {},       {},        {}};
    EXPECT_THAT(verdict_of(unscaled, problem, RoundingTest{}).reason(), HasSubstr("exact answer"));
    EXPECT_TRUE(verdict_of(reducing(rescaling_norm), problem, RoundingTest{}).passed());
  }
}

TEST(SumsAndNorms, KeepTheirCancellationWhenTimed) {
  Problem problem = problem_of(Op::sum, 5000, Data::ill_conditioned);
  problem.recipe.condition = 1e8;
  const double answer = compute_reference(problem).exact[0];
  int near_that_answer = 0;
  std::set<std::string> inputs;
  const Variant watches = reducing([&](Floats x) {
    const float sum = loop(Op::sum)(x);
    near_that_answer += std::fabs(sum / answer - 1) < 0.5 ? 1 : 0;
    inputs.insert(digest({x.first, x.first + x.size}));
    return sum;
  });
  EXPECT_TRUE(verdict_of(watches, problem, timing()).passed());
  EXPECT_EQ(near_that_answer, 1 + kSamples);
  EXPECT_EQ(inputs.size(), 2U * (1 + kSamples));
}

}  // namespace
}  // namespace dotbench::bench
