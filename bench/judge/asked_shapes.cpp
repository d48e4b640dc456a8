#include "judge/asked_shapes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <numeric>
#include <set>

#include "judge/judged_operation.hpp"
#include "support/errors.hpp"

namespace dotbench::bench {
namespace {

void add_each_type(const Selection& selection, Op op, const AskedShape& asked,
                   std::vector<Check>& checks) {
  for (const Type type : kAllTypes) {
    Battery battery(selection, Depth::usual, op, type, checks);
    if (admits(selection.types, type)) judged(op).add_checks_of_shape(battery, asked);
  }
}

}  // namespace

void AskedShape::add_test(Battery& battery, const std::string& form, Method method, Index n,
                          const Arrange& arrange, const char* cause) const {
  const std::string text = fmt::to_string(fmt::join(shape, "x"));
  battery.add("shape=" + text + form, method, {n}, arrange, cause).asked_shape = text;
}

void AskedShape::add_tests(Battery& battery, const std::string& form, Index n,
                           const Arrange& arrange) const {
  add_test(battery, form, Method::structure, n, arrange, "");
  add_test(battery, form + "-busy-stream", Method::late_inputs, n, arrange, kStreamCause);
  add_test(battery, form + "-timed", Method::timed, n, arrange, "");
  add_test(battery, form + "-rounding", Method::rounding, n, arrange, kAccuracyCause);
  add_test(battery, form + "-repeats", Method::repeats, n, arrange, kRepeatCause);
}

void JudgedOperation::add_checks_of_shape(Battery& battery, const AskedShape& asked) const {
  const Shape& shape = asked.shape;
  const Axes axes = asked.axes;
  const auto add_many = [&](const std::string& form, Index n, const Arrange& arrange) {
    asked.add_tests(battery, form, n, arrange);
    asked.add_test(battery, form + "-batch-sizes", Method::batches, n, arrange, kBatchCause);
  };
  const int last = static_cast<int>(shape.size()) - 1;
  const Index rows = std::accumulate(shape.begin(), shape.end() - 1, Index{1}, std::multiplies<>());
  if (axes && !(axes == last)) {
    if (!accepts_axis) return;
    return add_many("-axis=" + axes.text(), shape[axes.last()],
                    [shape, axes](Problem& problem, Index n) {
                      Shape resized = shape;
                      resized[axes.last()] = n;
                      along(axes, generated_array(dense_layout(resized, Order::row)), problem);
                    });
  }
  if ((takes_batch || takes_axis) && asked.list.size() < 2) {
    add_many("-rows", shape.back(), rows_of(rows));
    if (reads_y && !y_is_weights) add_many("-shared-y", shape.back(), rows_of(rows, true));
  }
  if (!takes_matrices && !takes_index && (!axes || last == 0))
    asked.add_tests(battery, "", rows * shape.back(), vectors());
}

std::vector<Check> pattern_checks(const Selection& selection, const Case& c,
                                  const std::vector<Shape>& shapes) {
  constexpr Index kNarrowRows = 8;
  std::vector<Check> checks;
  for (const Shape& shape :
       shapes.empty() ? std::vector<Shape>{{c.n}, {c.n, kNarrowRows}} : shapes) {
    if (shape.size() > 2 || shape[0] != c.n)
      throw UsageError(fmt::format("with these files, --shape must be {0} or {0}xWIDTH.", c.n));
    add_each_type(selection, c.op, {shape, {}, {}, c}, checks);
  }
  return checks;
}

std::vector<Check> shape_checks(const Selection& selection, const std::vector<Shape>& shapes,
                                const AxisList& axes) {
  std::vector<Check> checks;
  for (const Shape& shape : std::set(shapes.begin(), shapes.end())) {
    const std::string flag = fmt::format("--shape {}", fmt::join(shape, "x"));
    const auto rank = static_cast<int>(shape.size());
    for (const int axis : axes) {
      if (axis >= rank || axis < -rank)
        throw UsageError(fmt::format("{} has no --axis {}. Axes count from 0.", flag, axis));
    }
    const Layout layout = dense_layout(shape, Order::row);
    if (const auto excess = too_many_terms(layout.size()))
      throw UsageError(flag + " " + *excess + ". Use a smaller shape.");
    for (const Op op : all_ops()) {
      if (admits(selection.ops, op))
        add_each_type(selection, op, {shape, axes, {axes, layout}}, checks);
    }
  }
  return checks;
}

}  // namespace dotbench::bench
