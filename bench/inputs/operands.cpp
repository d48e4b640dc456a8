#include "inputs/operands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "model/names.hpp"

namespace dotbench::bench {
namespace {

// Keys follow the logical order, with the axes that are reduced last. So a change of strides leaves
// the values and the answer alone, and the terms of one sum have consecutive keys.
Layout keys_of(const Layout& layout, Axes axes) {
  if (layout.size() == 0) return Layout{};
  if (may_overlap(layout)) return layout;
  Layout keys = layout;
  Index count = 1;
  const auto number = [&](int d) {
    if (layout.strides[d] == 0) return;
    keys.strides[d] = count;
    count *= layout.shape[d];
  };
  for (const bool reduced : {true, false}) {
    for (int d = layout.rank - 1; d >= 0; --d) {
      if (axes.has(d) == reduced) number(d);
    }
  }
  const bool in_order = count == layout.size() && (!axes || axes == layout.rank - 1);
  return in_order ? Layout{1, {count}, {1}} : keys;
}

// Scales the terms that do not cancel so that 2 * sum |xy| / |result| comes out as asked.
void aim_at_condition(Generator& generator, double condition) {
  generator.spread = std::ilogb(condition);
  // Every exponent comes equally often in these, so they stand for all.
  const Index sampled = std::min<Index>(generator.triples(), (generator.spread + 1) * 32);
  if (sampled == 0) return;
  Generator x = generator;
  Generator y = generator;
  x.is_y = false;
  y.is_y = true;
  double cancelling = 0;
  for (Index term = 0; term < 3 * sampled; ++term) {
    cancelling += std::fabs(x.cancelling(term, 0) * (x.alone ? 1 : y.cancelling(term, 0)));
  }
  cancelling *= static_cast<double>(generator.triples()) / static_cast<double>(sampled);
  const double result = 2 * (x.alone ? 1 : parts_of(generator.type)) * cancelling / (condition - 2);
  const auto remaining = static_cast<double>(generator.length - 3 * generator.triples());
  constexpr double kMeanSignificand = 1.5;
  generator.remainder =
      (x.alone ? result / remaining : std::sqrt(result / remaining)) / kMeanSignificand;
}

std::string key_of(const Layout& layout, Axes axes) {
  const Layout keys = keys_of(layout, axes);
  return fmt::format("{} {} {} {}", format_shape(layout), axes.bits, keys.rank,
                     fmt::join(keys.strides, keys.strides + keys.rank, ","));
}

std::string key_of(const SharedPattern& pattern) {
  if (!pattern) return {};
  const PatternRecipe& recipe = pattern->recipe();
  return fmt::format("{} {} {} {}", name_of(recipe.arrangement), recipe.outputs,
                     name_of(recipe.order), recipe.seed);
}

}  // namespace

bool is_filled_by_host(const Problem& problem) {
  const Data data = problem.recipe.data;
  return problem.pattern && (data == Data::ill_conditioned || data == Data::whole_range);
}

std::string answer_key(const Problem& problem) {
  if (problem.x.data || problem.y.data || problem.index.data) return {};
  if (problem.pattern && problem.pattern->is_stored()) return {};
  const Recipe& recipe = problem.recipe;
  return fmt::format(
      "{} {} {}; {}; {}; {} {}; {} {} {} {} {} {} {}", name_of(problem.op), name_of(problem.type),
      key_of(problem.pattern), key_of(problem.x.layout, problem.axis),
      key_of(problem.y.layout, problem.axis) + fmt::format(" {}", problem.ddof),
      name_of(problem.index.order), problem.index.seed, static_cast<int>(recipe.data), recipe.seed,
      recipe.condition, recipe.magnitude, recipe.period_bits, recipe.pass, recipe.sparse_y);
}

Fill element_fill(const Problem& problem, Side side) {
  const Recipe& recipe = problem.recipe;
  Fill fill;
  fill.layout = array_of(problem, side).layout;
  fill.keys = keys_of(fill.layout, problem.axis);
  Generator& generator = fill.elements;
  generator.data = recipe.data;
  generator.type = problem.type;
  generator.is_y = side == Side::y;
  const Operation& op = operation(problem.op);
  generator.alone = !op.reads_y || op.takes_sparse_matrix;
  generator.seed = scramble(recipe.seed);
  // The keys of a pattern's sum are not consecutive, so to small integers all of x is one sum.
  const bool as_one_sum = problem.pattern && !is_filled_by_host(problem);
  const Extent extent = extent_of(problem);
  generator.length = std::max<Index>(as_one_sum ? extent.terms() : extent.length, 1);
  generator.magnitude = recipe.magnitude;
  const bool is_sparse =
      recipe.sparse_y == generator.is_y || recipe.data == Data::balanced_integers;
  generator.period_bits = is_sparse ? recipe.period_bits : 0;
  generator.pass = recipe.pass;
  generator.marks = recipe.marks;
  if (recipe.data == Data::ill_conditioned) aim_at_condition(generator, recipe.condition);
  if (recipe.data == Data::whole_range) generator.remainder = 0x1p-10;
  return fill;
}

Fill index_fill(const Problem& problem) {
  Fill fill;
  fill.index_bits = problem.index.bits;
  fill.base = problem.index.base;
  fill.indices = index_generator(problem);
  return fill;
}

ElementReader::ElementReader(const Problem& problem, Side side)
    : fill_(element_fill(problem, side)),
      data_(array_of(problem, side).data.get()),
      offset_(array_of(problem, side).offset),
      pattern_(is_filled_by_host(problem) ? problem.pattern : nullptr) {}

// Where the terms share the elements of y, those are 1, and the terms are the elements of x.
double ElementReader::within_its_output(Index position) const {
  Generator generator = fill_.elements;
  if (generator.alone && generator.is_y) return 1;
  const Index width = fill_.layout.rank == 2 ? fill_.layout.shape[1] : 1;
  const auto [output, k] = pattern_->place_of(position / width);
  generator.length = pattern_->length_of(output);
  generator.seed = random_bits(generator.seed, output * width + position % width);
  return generator.value(k, 0);
}

}  // namespace dotbench::bench
