// A matrix in compressed sparse rows times a vector. x holds the matrix's values, the index their
// columns, and y the vector.
#include <algorithm>

#include "judge/diagnosis/mistakes.hpp"
#include "model/generated_patterns.hpp"
#include "operations/ragged.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kLargestUsualSide = Index{1} << 20;

// With distinct columns that ascend in each row.
PatternRecipe stored_matrix(std::vector<Index> starts, Index columns, std::uint64_t seed) {
  PatternRecipe recipe{Arrangement::random, starts.back(), static_cast<Index>(starts.size()) - 1,
                       columns};
  recipe.seed = seed;
  recipe.index = generate_columns(recipe, starts);
  recipe.starts = std::move(starts);
  recipe.arrangement = Arrangement::stored;
  return recipe;
}

struct Spmv : RaggedSum {
  Spmv() {
    name = "spmv";
    reads_y = takes_index = takes_starts = takes_sparse_matrix = true;
    factors = 2;
    exact_function = "exact_spmv";
  }

  void check(const Problem& problem) const override {
    detail::require_rank("x", problem.x.layout, 1);
    detail::require_rank("the vector", problem.y.layout, 1);
    const Index columns = problem.pattern->recipe().columns;
    if (problem.y.layout.size() != columns) {
      throw LayoutError("the matrix has " + std::to_string(columns) + " columns, and the vector " +
                        std::to_string(problem.y.layout.size()) + " elements");
    }
    RaggedSum::check(problem);
  }

  Index size(const Problem& problem) const override { return problem.pattern->outputs(); }
  bool adapt(Case& c) const override { return c.n <= kLargestUsualSide; }

  PatternRecipe usual_pattern(const Case& c, Index /*rows*/) const override {
    return matrix_recipe(c.matrix, c.n, c.recipe.seed);
  }

  Shape usual_shape(const Case& c, Side side) const override {
    if (c.pattern) return {side == Side::x ? c.pattern->rows() : c.pattern->recipe().columns};
    return {side == Side::x ? usual_pattern(c, 0).rows : c.n};
  }

  TermPositions term(const Problem& problem, Index output, Index k) const override {
    const Index position = problem.pattern->row_of(output, k);
    return {position, problem.pattern->index()[position]};
  }

  std::vector<Trial> trials() const override {
    const auto square = [](Arrangement matrix, Index most) -> Shaping {
      return [=](Index n, std::uint64_t seed) {
        return matrix_recipe(matrix, std::min(n, most), seed);
      };
    };
    const Shaping with_empty_rows = [](Index n, std::uint64_t seed) {
      return stored_matrix(starts_with_empty_ranges(n, seed), n / 5 + 3, seed);
    };
    const Shaping two_long_rows = [](Index n, std::uint64_t seed) {
      return stored_matrix({0, n / 3, n}, 2 * n + 1, seed);
    };
    // The longest row is about a tenth of the entries.
    const Shaping skewed = [](Index n, std::uint64_t seed) {
      return stored_matrix(generate_starts({Arrangement::skewed, n, n / 2 + 2}), n + 1, seed);
    };
    const char* long_cause = "a long row loses terms: more than a warp or a block takes at once";
    return {
        {"5-point", square(Arrangement::five_point, INT64_MAX),
         "terms are lost or go to a neighbour, or the index is applied to the wrong vector"},
        {"empty-outputs", with_empty_rows, kEmptyCause},
        {"27-point", square(Arrangement::twenty_seven_point, 2053), long_cause},
        {"random", square(Arrangement::random, 1027), long_cause},
        {"two-rows", two_long_rows, long_cause},
        {"power-law", square(Arrangement::power_law, 4099), kSkewCause},
        {"skewed", skewed, kSkewCause},
    };
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::spmv>() {
  return std::make_unique<Spmv>();
}

}  // namespace dotbench::bench
