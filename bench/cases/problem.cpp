#include "cases/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "cases/names.hpp"
#include "cases/operation.hpp"

namespace dotbench::bench {
namespace {

// Far beyond any memory, and small enough that counts of bytes cannot overflow.
constexpr Index kMostElements = Index{1} << 56;
constexpr double kLeastCondition = 4;

// Whether two positions may share an address other than through a stride of zero.
bool may_overlap(const Layout& layout) {
  std::vector<std::pair<Index, Index>> steps;
  for (int d = 0; d < layout.rank; ++d) {
    if (layout.shape[d] > 1 && layout.strides[d] != 0) {
      steps.emplace_back(std::abs(layout.strides[d]), layout.shape[d]);
    }
  }
  std::sort(steps.begin(), steps.end());
  Index reach = 0;
  for (const auto& [stride, length] : steps) {
    if (stride <= reach) return true;
    reach += stride * (length - 1);
  }
  return false;
}

// Keys follow the logical order, so that a change of strides leaves the values and the answer
// alone.
Layout keys_of(const Layout& layout) {
  if (layout.size() == 0) return Layout{};
  if (may_overlap(layout)) return layout;
  Layout keys = layout;
  Index count = 1;
  for (int d = layout.rank - 1; d >= 0; --d) {
    if (layout.strides[d] == 0) continue;
    keys.strides[d] = count;
    count *= layout.shape[d];
  }
  return count == layout.size() ? Layout{1, {count}, {1}} : keys;
}

// The highest that leaves every element a normal number and every sum finite.
double greatest_condition(Type type) {
  if (type == Type::f16) return 1e8;
  return natural_scalar(type) == Scalar::f64 ? 1e200 : 1e50;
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
    cancelling += std::fabs(x.cancelling(term, 0) * y.cancelling(term, 0));
  }
  cancelling *= static_cast<double>(generator.triples()) / static_cast<double>(sampled);
  const double result = 2 * parts_of(generator.type) * cancelling / (condition - 2);
  const auto remaining = static_cast<double>(generator.length - 3 * generator.triples());
  constexpr double kMeanSignificand = 1.5;
  generator.remainder = std::sqrt(result / remaining) / kMeanSignificand;
}

void check_array(const char* name, const Array& array) {
  try {
    if (array.layout.size() > kMostElements || array.capacity > kMostElements) {
      throw LayoutError("the view has more than 2^56 elements");
    }
    detail::require_inside(array.layout, array.offset, array.capacity);
  } catch (const LayoutError& error) {
    throw LayoutError(fmt::format("in {}, {}", name, error.what()));
  }
}

void check_recipe(const Problem& problem) {
  const Recipe& recipe = problem.recipe;
  if (recipe.data != Data::ill_conditioned && recipe.data != Data::whole_range) return;
  if (!operation(problem.op).elementwise) {
    throw UsageError(fmt::format("{} data cancels only in dot, dotc and batched, not in {}.",
                                 name_of(recipe.data), name_of(problem.op)));
  }
  const double most = greatest_condition(problem.type);
  if (recipe.data == Data::ill_conditioned &&
      !(recipe.condition >= kLeastCondition && recipe.condition <= most)) {
    throw UsageError(fmt::format("{} data cannot have the condition {:g}. Use {:g} to {:g}.",
                                 name_of(problem.type), recipe.condition, kLeastCondition, most));
  }
}

std::string key_of(const Layout& layout) {
  const Layout keys = keys_of(layout);
  return fmt::format("{} {} {}", fmt::join(layout.shape, layout.shape + layout.rank, "x"),
                     keys.rank, fmt::join(keys.strides, keys.strides + keys.rank, ","));
}

}  // namespace

Reach reach_of(const Layout& layout) {
  Reach reach;
  if (layout.size() == 0) return reach;
  for (int d = 0; d < layout.rank; ++d) {
    const Index steps = layout.shape[d] - 1;
    const Index stride = layout.strides[d];
    if (steps == 0) continue;
    if (stride > kMostElements / steps || stride < -kMostElements / steps) {
      throw LayoutError(detail::dimension_name(d) + " spans more than 2^56 elements");
    }
    (stride < 0 ? reach.below : reach.above) += steps * std::abs(stride);
  }
  return reach;
}

Index distinct_elements(const Layout& layout) {
  if (layout.size() == 0) return 0;
  Index count = 1;
  for (int d = 0; d < layout.rank; ++d) count *= layout.strides[d] == 0 ? 1 : layout.shape[d];
  const Reach reach = reach_of(layout);
  return std::min(count, reach.below + reach.above + 1);
}

Array generated_array(const Layout& layout, Index lead) {
  if (lead < 0 || lead > kMostElements) throw LayoutError("the offset is not between 0 and 2^56");
  const Reach reach = reach_of(layout);
  const Index offset = lead + reach.below;
  return {layout, offset, offset + (layout.size() > 0 ? reach.above + 1 : 0), nullptr};
}

Array generated_vector(Index size, Index stride, Index lead) {
  return generated_array(detail::make_layout({size}, {stride}), lead);
}

Array stored_vector(Type type, const std::vector<double>& parts) {
  Array array = generated_vector(static_cast<Index>(parts.size()) / parts_of(type));
  // Aligned for every type, and never null.
  const auto storage = std::make_shared<std::vector<Complex<double>>>(
      parts.size() * size_of(type) / parts_of(type) / sizeof(Complex<double>) + 1);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    store_part(type, storage->data(), static_cast<Index>(i), parts[i]);
  }
  array.data = std::shared_ptr<const void>(storage, storage->data());
  return array;
}

void validate(const Problem& problem) {
  const Operation& op = operation(problem.op);
  try {
    check_array("x", problem.x);
    if (op.reads_y()) check_array("y", problem.y);
    op.check(problem);
    if (op.extent(problem).outputs > kMostElements) {
      throw LayoutError("the result has more than 2^56 elements");
    }
  } catch (const LayoutError& error) {
    throw UsageError(
        fmt::format("{} cannot take this input: {}.", name_of(problem.op), error.what()));
  }
  check_recipe(problem);
}

Call describe_call(const Problem& problem) {
  Call call;
  call.op = problem.op;
  call.type = problem.type;
  call.x.layout = problem.x.layout;
  call.y.layout = problem.y.layout;
  call.x.offset = problem.x.offset;
  call.y.offset = problem.y.offset;
  call.index = {nullptr, problem.index.bits, problem.index.base};
  return call;
}

std::size_t footprint_bytes(const Problem& problem) {
  const Index indices = operation(problem.op).indexed ? problem.x.layout.size() : 0;
  return static_cast<std::size_t>(problem.x.capacity + problem.y.capacity) * size_of(problem.type) +
         static_cast<std::size_t>(indices * (problem.index.bits / 8)) +
         static_cast<std::size_t>(result_entries(problem)) * sizeof(double);
}

std::string answer_key(const Problem& problem) {
  if (problem.x.data || problem.y.data || problem.index.data) return {};
  const Recipe& recipe = problem.recipe;
  return fmt::format("{} {}; {}; {}; {} {}; {} {} {} {} {} {} {}", name_of(problem.op),
                     name_of(problem.type), key_of(problem.x.layout), key_of(problem.y.layout),
                     name_of(problem.index.order), problem.index.seed,
                     static_cast<int>(recipe.data), recipe.seed, recipe.condition, recipe.magnitude,
                     recipe.period_bits, recipe.pass, recipe.sparse_y);
}

Fill element_fill(const Problem& problem, Side side) {
  const Recipe& recipe = problem.recipe;
  Fill fill;
  fill.layout = array_of(problem, side).layout;
  fill.keys = keys_of(fill.layout);
  Generator& generator = fill.elements;
  generator.data = recipe.data;
  generator.type = problem.type;
  generator.is_y = side == Side::y;
  generator.seed = scramble(recipe.seed);
  generator.length = std::max<Index>(extent_of(problem).length, 1);
  generator.magnitude = recipe.magnitude;
  generator.period_bits = recipe.sparse_y == generator.is_y ? recipe.period_bits : 0;
  generator.pass = recipe.pass;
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
      offset_(array_of(problem, side).offset) {}

}  // namespace dotbench::bench
