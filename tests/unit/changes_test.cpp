// The answers that follow from a change, against a reference computed afresh on the changed input.
#include "judge/changes.hpp"

#include <gtest/gtest.h>

#include "model/names.hpp"
#include "unit/fake_variants.hpp"

namespace dotbench::bench {
namespace {

using detail::make_layout;

Array with_edits(const Problem& problem, Side side, const Edits& edits) {
  Array array = array_of(problem, side);
  const int parts = parts_of(problem.type);
  std::vector<double> numbers(array.capacity * parts);
  const auto put = [&](Index position, Complex<double> value) {
    const Index at = (array.offset + array.layout.offset_of(position)) * parts;
    numbers[at] = value.re;
    if (parts == 2) numbers[at + 1] = value.im;
  };
  const ElementReader values(problem, side);
  for (Index i = 0; i < array.layout.size(); ++i) put(i, values[i]);
  for (const Edit& edit : edits) {
    if (edit.side == side) put(edit.position, edit.value);
  }
  array.data = stored_vector(problem.type, numbers).data;
  return array;
}

Values answer_with(const Problem& problem, const Edits& edits) {
  Problem changed = problem;
  changed.x = with_edits(problem, Side::x, edits);
  if (operation(problem.op).reads_y) changed.y = with_edits(problem, Side::y, edits);
  return compute_reference(changed).exact;
}

std::vector<Problem> problems_of(Type type, Data data) {
  const auto matrix = [](Index rows, Index columns, Index row_stride) {
    return generated_array(make_layout({rows, columns}, {row_stride, 1}));
  };
  const auto vector = [](Index n, Index stride = 1) { return generated_vector(n, stride); };
  std::vector<Problem> all = {
      {Op::dot, type, vector(1), vector(1), {}, {}},
      {Op::dot, type, vector(700), vector(700, -2), {}, {}},
      {Op::dotc, type, vector(300), vector(300, 0), {}, {}},
      {Op::dotc, type, vector(300, 0), vector(300), {}, {}},
      {Op::dotc, type, vector(300, 0), vector(300, 0), {}, {}},
      {Op::gather, type, vector(300), vector(40), {32, 1, IndexOrder::random, 0, nullptr}, {}},
      {Op::batched, type, matrix(9, 50, 53), matrix(9, 50, 50), {}, {}},
      {Op::batched, type, matrix(9, 50, 50), matrix(9, 50, 0), {}, {}},
      {Op::gemm, type, matrix(5, 30, 30), matrix(30, 7, 8), {}, {}},
      {Op::iamax, type, vector(3000), {}, {}, {}},
      {Op::iamin, type, vector(3000, 2), {}, {}, {}}};
  for (Problem& problem : all) problem.recipe.data = data;
  return all;
}

ErrorModel model_for(Type type, Summation summation) {
  return {natural_scalar(type), natural_scalar(type), summation};
}

TEST(Changes, AcceptTheExactAnswerOfEveryOperationTypeAndLayout) {
  for (const Type type : kAllTypes) {
    for (const Data data : {Data::uniform, Data::wide_range, Data::zeros}) {
      for (const Problem& problem : problems_of(type, data)) {
        const Reference reference = compute_reference(problem);
        const auto changes =
            judged(problem.op)
                .changes({problem, reference, model_for(type, Summation::correctly_rounded), 1});
        for (int call = 0; call < 9; ++call) {
          const Change change = changes->for_timing(static_cast<Keeps>(call % 3));
          const Verdict verdict = changes->judge(change, answer_with(problem, change.edits));
          ASSERT_TRUE(verdict.passed())
              << name_of(problem.op) << " " << name_of(type) << ": " << verdict.reason();
        }
      }
    }
  }
}

TEST(Changes, RejectTheOldAnswerAndOneThatMissedTheLastEdit) {
  for (const Type type : kAllTypes) {
    for (const Problem& problem : problems_of(type, Data::uniform)) {
      SCOPED_TRACE(name_of(problem.op) + " " + name_of(type));
      const Reference reference = compute_reference(problem);
      const auto changes =
          judged(problem.op)
              .changes({problem, reference, model_for(type, Summation::any_order), 2});
      for (const bool huge : {false, true}) {
        const Change change = changes->telling(huge);
        ASSERT_FALSE(change.edits.empty());
        EXPECT_TRUE(changes->judge(change, reference.exact).failed());
        const Edits all_but_last(change.edits.begin(), change.edits.end() - 1);
        EXPECT_TRUE(changes->judge(change, answer_with(problem, all_but_last)).failed());
      }
    }
  }
}

// The any-order bound is many times the sum of |xy| here.
TEST(Changes, RejectTheOldAnswerOfASumTooLongForItsBound) {
  const Problem problem = fakes::dot_problem(Index{1} << 32);
  const Reference reference{{-1e4}, {-1e4}, {0x1p30}};
  const auto changes = judged(problem.op).changes({problem, reference, {}, 3});
  for (const bool huge : {false, true}) {
    const Change change = changes->telling(huge);
    EXPECT_TRUE(changes->judge(change, reference.exact).failed());
    EXPECT_TRUE(changes->judge(change, {static_cast<double>(change.answers.at(0).value) + 0x1p30})
                    .passed());
  }
}

TEST(Changes, PlantANanWhereNoTermCouldBeLargeEnough) {
  const Problem problem = fakes::dot_problem(1000, 1, Data::whole_range);
  const Reference reference = compute_reference(problem);
  const auto changes =
      judged(problem.op)
          .changes({problem, reference, model_for(Type::f32, Summation::correctly_rounded), 4});
  const Change change = changes->telling(true);
  EXPECT_TRUE(changes->judge(change, reference.exact).failed());
  EXPECT_TRUE(changes->judge(change, answer_with(problem, change.edits)).passed());
}

TEST(Changes, PlantANanInAStatisticWhoseOutputsShareTheirY) {
  for (const Op op : {Op::cosine, Op::sqdist}) {
    const auto rows = [](Index step) { return generated_array(make_layout({9, 50}, {step, 1})); };
    const Problem problem{op, Type::f32, rows(50), rows(0), {}, {}, 1};
    const Reference reference = compute_reference(problem);
    const auto changes = judged(op).changes({problem, reference, {}, 5});
    const Change change = changes->telling(true);
    EXPECT_TRUE(changes->judge(change, reference.exact).failed());
    EXPECT_TRUE(changes->judge(change, answer_with(problem, change.edits)).passed());
  }
}

}  // namespace
}  // namespace dotbench::bench
