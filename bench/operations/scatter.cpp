// out[index[i] - base] += x[i], from zero. With a y, the terms are x[i] * y[i]. If x is a matrix,
// whole rows are added.
#include "judge/diagnosis/mistakes.hpp"
#include "operations/ragged.hpp"

namespace dotbench::bench {
namespace {

struct Scatter : RaggedSum {
  explicit Scatter(bool has_y) {
    name = "scatter";
    takes_index = true;
    exact_function = "exact_scatter_add";
    with_y = Op::scatter_with_y;
    if (has_y) add_y_to(Op::scatter);
  }

  bool adapt(Case& c) const override {
    c.index.order = IndexOrder::random;
    return true;
  }

  PatternRecipe usual_pattern(const Case& c, Index rows) const override {
    return {Arrangement::indexed, rows, outputs_of(c, rows), 0, c.index.order, c.recipe.seed};
  }

  std::vector<Trial> trials() const override {
    const auto into = [](IndexOrder order, Index (*outputs)(Index n)) -> Shaping {
      return [=](Index n, std::uint64_t seed) {
        return PatternRecipe{Arrangement::indexed, n, outputs(n), 0, order, seed};
      };
    };
    const char* lost_update =
        "a lost update: where an index repeats, a plain += overwrites another addition. Use "
        "atomicAdd, numpy.add.at or index_add_";
    return {
        {"distinct", into(IndexOrder::ascending, [](Index n) { return n; }),
         "terms are lost, or go to the wrong output, as with an off-by-one base"},
        {"empty-outputs", into(IndexOrder::ascending, [](Index n) { return 3 * n + 2; }),
         kEmptyCause},
        {"repeated", into(IndexOrder::ascending, [](Index n) { return n / 3 + 1; }), lost_update},
        {"one-output", into(IndexOrder::random, [](Index) -> Index { return 1; }), lost_update},
        {"few-outputs", into(IndexOrder::random, [](Index) -> Index { return 7; }),
         "it assumes that the indices ascend, or loses an update where equal ones lie apart"},
        {"random", into(IndexOrder::random, [](Index n) { return n / 8 + 1; }),
         "the path for this number of outputs is wrong, or an update is lost between blocks"},
        {"skewed", into(IndexOrder::skewed, [](Index n) { return n / 2 + 2; }), kSkewCause},
    };
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::scatter>() {
  return std::make_unique<Scatter>(false);
}

template <>
std::unique_ptr<const JudgedOperation> define<Op::scatter_with_y>() {
  return std::make_unique<Scatter>(true);
}

}  // namespace dotbench::bench
