#include "judge/judged_operation.hpp"

#include "judge/battery.hpp"
#include "judge/changes.hpp"
#include "judge/diagnosis/mistakes.hpp"
#include "judge/judge.hpp"

namespace dotbench::bench {
namespace {

// The densest, and then the largest, integers whose sum of |xy| stays exact.
Recipe integer_recipe(const Problem& problem, const ErrorModel& model) {
  const JudgedOperation& op = judged(problem.op);
  const Index length = extent_of(problem).longest();
  // A sum may start and end inside a period, and its ends are dense.
  const Index spare_terms = 2 + 2 * Generator::kDenseEnds;
  const Index most_terms =
      std::max(exact_integer_limit(problem, model) / parts_of(problem.type), spare_terms + 2);
  Recipe recipe;
  recipe.data = Data::small_integers;
  for (int larger = 2; larger <= op.largest_integer; ++larger) {
    if (length <= most_terms / (larger * larger)) recipe.magnitude = larger;
  }
  if (length <= most_terms) return recipe;
  while ((length >> recipe.period_bits) + spare_terms > most_terms) ++recipe.period_bits;
  recipe.sparse_y =
      op.y_follows_x && distinct_elements(problem.y.layout) > distinct_elements(problem.x.layout);
  return recipe;
}

}  // namespace

std::shared_ptr<const Finish> JudgedOperation::finish(Index /*length*/) const {
  return std::make_shared<Finish>();
}

bool JudgedOperation::allows_instead(const Problem& problem, double value, double exact) const {
  return has_complex_products(problem) && is_other_complex_infinity(value, exact);
}

Recipe JudgedOperation::structure_recipe(const Problem& problem, const ErrorModel& model,
                                         Index pass) const {
  // Any odd step meets every position in the end. With this one, the first few passes lie far
  // apart.
  constexpr Index kStep = 0x3c6ef373;
  Recipe recipe = integer_recipe(problem, model);
  recipe.pass = pass * kStep;
  return recipe;
}

Index JudgedOperation::covering_passes(const Problem& problem, const ErrorModel& model) const {
  return Index{1} << integer_recipe(problem, model).period_bits;
}

std::optional<ErrorModel> JudgedOperation::coarser_model(const Problem&, const ErrorModel&,
                                                         const Verdict&, const CallKernel&) const {
  return std::nullopt;
}

std::optional<Change> JudgedOperation::own_change(const Problem&, const Reference&, Random&) const {
  return std::nullopt;
}

void JudgedOperation::add_checks(Battery& battery) const { battery.add_vectors(); }
std::vector<SpecialInput> JudgedOperation::special_inputs(Type /*type*/) const { return {}; }
std::vector<diagnosis::Mistake> JudgedOperation::range_mistakes() const { return {}; }
std::vector<diagnosis::Mistake> JudgedOperation::mistakes() const { return {}; }
std::vector<diagnosis::SummationOrder> JudgedOperation::orders() const { return {}; }

}  // namespace dotbench::bench
