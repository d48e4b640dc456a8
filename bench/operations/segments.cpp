// The sum, or with a y the dot, of each range from starts[j] - base to before starts[j + 1] - base.
// If x is a matrix, whole rows are added.
#include "judge/diagnosis/mistakes.hpp"
#include "operations/ragged.hpp"

namespace dotbench::bench {
namespace {

struct Segments : RaggedSum {
  explicit Segments(bool has_y) {
    name = "segments";
    takes_starts = true;
    exact_function = "exact_segment_sum";
    with_y = Op::segments_with_y;
    if (has_y) add_y_to(Op::segments);
  }

  PatternRecipe usual_pattern(const Case& c, Index rows) const override {
    return {c.lengths, rows, outputs_of(c, rows)};
  }

  std::vector<Trial> trials() const override {
    const auto into = [](Arrangement lengths, Index (*outputs)(Index n)) -> Shaping {
      return [=](Index n, std::uint64_t) { return PatternRecipe{lengths, n, outputs(n)}; };
    };
    const Shaping with_empty_ones = [](Index n, std::uint64_t seed) {
      PatternRecipe recipe{Arrangement::stored, n};
      recipe.starts = starts_with_empty_ranges(n, seed);
      recipe.outputs = static_cast<Index>(recipe.starts.size()) - 1;
      return recipe;
    };
    const char* long_cause = "a long range loses terms: more than a warp or a block takes at once";
    return {
        {"short", into(Arrangement::equal, [](Index n) { return (n + 2) / 3; }),
         "terms are lost or go to a neighbour: a range ends just before the next start"},
        {"empty-outputs", with_empty_ones, kEmptyCause},
        {"equal", into(Arrangement::equal, [](Index n) { return n / 70 + 1; }), long_cause},
        {"one-output", into(Arrangement::equal, [](Index) -> Index { return 1; }), long_cause},
        {"skewed", into(Arrangement::skewed, [](Index n) { return n / 2 + 2; }), kSkewCause},
    };
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::segments>() {
  return std::make_unique<Segments>(false);
}

template <>
std::unique_ptr<const JudgedOperation> define<Op::segments_with_y>() {
  return std::make_unique<Segments>(true);
}

}  // namespace dotbench::bench
