// The sum of x[i] * y[index[i] - base].
#include <fmt/format.h>

#include "judge/battery.hpp"
#include "judge/diagnosis/mistakes.hpp"
#include "model/case.hpp"
#include "operations/bases.hpp"
#include "support/text.hpp"

namespace dotbench::bench {
namespace {

// A generated gather reads one in this many elements of y.
constexpr Index kTableMultiple = 4;

Arrange gathered(int bits, int base, IndexOrder order, Index stride) {
  return [=](Problem& problem, Index n) {
    problem.x = generated_vector(n, stride);
    problem.y = generated_vector(order == IndexOrder::random ? n / 2 + 3 : 3 * n + 1, stride);
    problem.index = {bits, base, order, problem.index.seed, nullptr};
  };
}

std::optional<diagnosis::Fit> wrong_base(const diagnosis::Comparison& comparison) {
  diagnosis::Computation wrong(comparison.problem());
  int& base = wrong.problem.index.base;
  base = 1 - base;
  std::optional<diagnosis::Fit> fit = comparison.fit(
      wrong,
      fmt::format("indices that count from {} were read as counting from {}", 1 - base, base));
  // They may never have been written.
  if (fit && comparison.is_all_zeros())
    fit->chance = std::max(fit->chance, diagnosis::kChanceWorthAMention);
  return fit;
}

struct Gather : SumOfProducts {
  Gather() {
    name = "gather";
    takes_index = true;
  }

  void check(const Problem& problem) const override {
    const IndexArray& index = problem.index;
    const Index count =
        index.data ? static_cast<Index>(index.data->size()) : problem.x.layout.size();
    detail::check_gather(problem.x.layout, problem.y.layout, Layout{1, {count}, {1}}, index.base);
    const Index table_size = problem.y.layout.size();
    if (index.bits == 32 && table_size - 1 + index.base > INT32_MAX) {
      throw LayoutError("y has " + format_size(table_size) +
                        " elements, too many for 32-bit indices");
    }
    if (!index.data) {
      const Index needed = index.order == IndexOrder::ascending ? count : std::min<Index>(count, 1);
      if (table_size < needed) throw LayoutError("y is too short for the indices");
      return;
    }
    for (Index k = 0; k < count; ++k) {
      const Index value = (*index.data)[static_cast<std::size_t>(k)];
      if (value >= index.base && value - index.base < table_size) continue;
      throw LayoutError(
          fmt::format("entry {} of the index is {}, outside the {} elements of y with base {}",
                      k + 1, value, table_size, index.base));
    }
  }

  Shape usual_shape(const Case& c, Side side) const override {
    return {side == Side::x ? c.n : std::min(c.n, INT64_MAX / kTableMultiple) * kTableMultiple};
  }

  TermPositions term(const Problem& problem, Index /*output*/, Index k) const override {
    const IndexArray& index = problem.index;
    if (index.data) return {k, (*index.data)[static_cast<std::size_t>(k)] - index.base};
    return {k, index_generator(problem).value(k)};
  }

  void add_checks(Battery& battery) const override {
    const Lengths lengths = {0, 1, 5, 517, kManyBlocks};
    battery.add("ascending", Method::structure, lengths, gathered(32, 0, IndexOrder::ascending, 1),
                "the index is applied to the wrong vector, or terms are lost");
    battery.add("one-based", Method::structure, {1, 517}, gathered(64, 1, IndexOrder::ascending, 1),
                "the base is ignored, or 64-bit indices are read as 32-bit ones");
    battery.add("repeated", Method::structure, lengths, gathered(32, 1, IndexOrder::random, 1),
                "it assumes that the indices ascend, or that none repeats");
    battery.add("strided", Method::structure, {2, 517}, gathered(64, 0, IndexOrder::random, -2),
                "a stride is ignored");
    battery.add_timed({517, kManyBlocks}, gathered(32, 0, IndexOrder::random, 1));
    battery.add_rounding(gathered(32, 0, IndexOrder::ascending, 1));
  }

  std::vector<diagnosis::Mistake> mistakes() const override {
    return {diagnosis::kWrongIndexBase.tested_by(wrong_base)};
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::gather>() {
  return std::make_unique<Gather>();
}

}  // namespace dotbench::bench
