#include "model/problem.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/names.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kMostTerms = Index{1} << 34;
constexpr double kLeastCondition = 4;

// The highest that leaves every element a normal number and every sum finite.
double greatest_condition(Type type) {
  if (type == Type::f16) return 1e8;
  return natural_scalar(type) == Scalar::f64 ? 1e200 : 1e50;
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
  if (!operation(problem.op).can_cancel()) {
    throw UsageError(fmt::format("{} data cancels only in {}, not in {}.", name_of(recipe.data),
                                 listed(ops_with(&Operation::can_cancel)), name_of(problem.op)));
  }
  const double most = greatest_condition(problem.type);
  if (recipe.data == Data::ill_conditioned &&
      !(recipe.condition >= kLeastCondition && recipe.condition <= most)) {
    throw UsageError(fmt::format("{} data cannot have the condition {:g}. Use {:g} to {:g}.",
                                 name_of(problem.type), recipe.condition, kLeastCondition, most));
  }
}

Index index_bytes(const Problem& problem) {
  const Operation& op = operation(problem.op);
  const Index indices = (op.takes_index ? problem.x.layout.shape[0] : 0) +
                        (op.takes_starts ? problem.pattern->outputs() + 1 : 0);
  return indices * (problem.index.bits / 8);
}

// Ranges cannot be cut in the same buffers. An index can, but the outputs stay and cost their time.
Problem with_fewer_rows(Problem problem, Index terms) {
  constexpr Index kMostOutputsPerRow = 256;
  PatternRecipe recipe = problem.pattern->recipe();
  const Index rows = std::max({terms / std::max<Index>(extent_of(problem).width, 1),
                               recipe.outputs / kMostOutputsPerRow, Index{1}});
  if (!problem.pattern->is_by_index() || rows >= recipe.rows) return problem;
  recipe.rows = problem.x.layout.shape[0] = rows;
  if (operation(problem.op).reads_y) problem.y.layout.shape[0] = rows;
  if (problem.pattern->is_stored()) recipe.index.resize(rows);
  problem.pattern = make_pattern(std::move(recipe));
  return problem;
}

}  // namespace

void validate(const Problem& problem) {
  const Operation& op = operation(problem.op);
  try {
    check_array("x", problem.x);
    if (op.reads_y) check_array("y", problem.y);
    if (problem.axis) check_axes(problem.axis, problem.x.layout);
    op.check(problem);
    if (!op.takes_empty && op.extent(problem).length == 0)
      throw LayoutError("it is undefined without elements");
    if (problem.ddof > 0 && op.extent(problem).length <= problem.ddof)
      throw LayoutError(fmt::format("with ddof = {0} it needs more than {0} terms", problem.ddof));
    if (op.extent(problem).outputs > kMostElements) {
      throw LayoutError("the result has more than 2^56 elements");
    }
  } catch (const LayoutError& error) {
    throw UsageError(
        fmt::format("{} cannot take this input: {}.", name_of(problem.op), error.what()));
  }
  check_recipe(problem);
}

Call describe_call(const Problem& problem, const CallOptions& options) {
  Call call;
  call.op = problem.op;
  call.type = problem.type;
  call.ddof = problem.ddof;
  call.eps = problem.eps;
  call.x.layout = problem.x.layout;
  call.y.layout = problem.y.layout;
  call.x.offset = problem.x.offset;
  call.y.offset = problem.y.offset;
  call.index = {nullptr, problem.index.bits, problem.index.base};
  if (problem.pattern) call.index.outputs = problem.pattern->outputs();
  call.result_on = options.result_on;
  call.timing = options.timing;
  call.launch = options.launch;
  call.threads = options.threads;
  call.guard_bytes = options.guard_bytes;
  set_axes(problem.axis, call);
  return call;
}

Index result_entries(const Problem& problem) {
  return extent_of(problem).outputs * entries_per_output(problem);
}

Index bytes_read(const Problem& problem) {
  const Operation& op = operation(problem.op);
  const auto element = static_cast<Index>(size_of(problem.type));
  const Index count = problem.x.layout.size();
  Index y_elements = op.reads_y ? distinct_elements(problem.y.layout) : 0;
  if (op.takes_index) y_elements = std::min(y_elements, count);
  return (distinct_elements(problem.x.layout) + y_elements + (op.gives_rows ? count : 0)) *
             element +
         index_bytes(problem);
}

Problem shortened(const Problem& problem, Index terms) {
  if (problem.pattern) return with_fewer_rows(problem, terms);
  const Operation& op = operation(problem.op);
  Problem cut = problem;
  // Where y does not follow x, only the first dimension of x is free.
  const bool keeps_rows = op.kernels_fix_width || (op.reads_y && !op.y_follows_x);
  for (int d = 0; d < (keeps_rows ? 1 : cut.x.layout.rank); ++d) {
    const Index now = op.extent(cut).terms();
    if (now <= terms) break;
    Index& length = cut.x.layout.shape[d];
    length = std::max<Index>(terms / (now / length), 1);
    if (op.y_follows_x) cut.y.layout.shape[d] = length;
  }
  return cut;
}

std::optional<std::string> too_many_terms(Index terms) {
  if (terms <= kMostTerms) return std::nullopt;
  return fmt::format("has {} terms, and the exact reference stops at {}", format_size(terms),
                     format_size(kMostTerms));
}

std::size_t footprint_bytes(const Problem& problem) {
  return static_cast<std::size_t>(problem.x.capacity + problem.y.capacity) * size_of(problem.type) +
         static_cast<std::size_t>(index_bytes(problem)) +
         static_cast<std::size_t>(result_entries(problem)) * sizeof(double);
}

}  // namespace dotbench::bench
