#include "model/case.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/names.hpp"

namespace dotbench::bench {
namespace {

Array generated_operand(const Case& c, Side side) {
  const Shape shape = for_side(c.shapes, side).value_or(operation(c.op).usual_shape(c, side));
  const Index increment = side == Side::x ? c.incx : c.incy;
  const Index lead = for_side(c.offsets, side).value_or(0);
  if (shape.size() > 1 && increment != 1) {
    throw UsageError(
        "--stride, --incx and --incy describe vectors. Give a matrix or a view steps with --slice, "
        "as in 0:10:2,0:10.");
  }
  Array array = shape.size() == 1
                    ? generated_vector(shape[0], increment, lead)
                    : generated_array(
                          dense_layout(shape, for_side(c.orders, side).value_or(Order::row)), lead);
  if (const auto slice = for_side(c.slices, side)) apply_slice(*slice, array);
  return array;
}

bool is_dense(const Layout& layout) {
  Index expected = 1;
  for (int d = layout.rank - 1; d >= 0; expected *= layout.shape[d--]) {
    if (layout.shape[d] > 1 && layout.strides[d] != expected) return false;
  }
  return true;
}

std::string layout_name(const Case& c, const Problem& problem) {
  const bool dense =
      is_dense(problem.x.layout) && (operation(c.op).y_is_weights || is_dense(problem.y.layout));
  if (problem.x.layout.rank > 1 && !dense) return "view";
  if (!dense || c.incx != 1 || c.incy != 1) return "strided";
  return problem.x.offset == 0 && problem.y.offset == 0 ? "contiguous" : "offset";
}

template <class T, class Format>
std::string joined(const std::vector<T>& list, const char* separator, Format format) {
  std::string text;
  for (const T& item : list) text += (&item == list.data() ? "" : separator) + format(item);
  return text;
}

std::string format_range(const Range& range) {
  const auto end = [](std::optional<Index> at) { return at ? std::to_string(*at) : ""; };
  return end(range.start) + ":" + end(range.stop) +
         (range.step == 1 ? "" : ":" + std::to_string(range.step));
}

void add_layout(const Case& c, Parameters& parameters) {
  const auto add = [&](const char* key, const std::string& text) {
    if (!text.empty()) parameters.emplace_back(key, text);
  };
  add("shape", joined(c.shapes, ",",
                      [](const Shape& shape) { return fmt::format("{}", fmt::join(shape, "x")); }));
  add("order", joined(c.orders, ",", [](Order order) {
        return std::string(order == Order::row ? "row" : "col");
      }));
  add("slice",
      joined(c.slices, ";", [](const Slice& slice) { return joined(slice, ",", format_range); }));
  const Index x = for_side(c.offsets, Side::x).value_or(0);
  const Index y = for_side(c.offsets, Side::y).value_or(0);
  if (x != 0 || y != 0) add("offset", fmt::format("{},{}", x, y));
}

void add_indices(const Case& c, const Problem& problem, Parameters& parameters) {
  const Operation& op = operation(c.op);
  const bool is_generated = !c.stored && !c.pattern;
  if (op.without_y) parameters.emplace_back("with_y", Index{1});
  if (op.takes_sparse_matrix) {
    parameters.emplace_back("matrix", is_generated ? name_of(c.matrix) : "sparse");
  } else if (problem.pattern) {
    parameters.emplace_back("outputs", problem.pattern->outputs());
  }
  parameters.emplace_back("index_bits", Index{problem.index.bits});
  if (is_generated && !op.takes_starts)
    parameters.emplace_back("index_order", name_of(problem.index.order));
  if (is_generated && !op.takes_index) parameters.emplace_back("lengths", name_of(c.lengths));
  parameters.emplace_back("base", Index{problem.index.base});
}

std::string text_of(const Parameter& parameter) {
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, parameter);
}

std::string id_of(const Parameters& parameters) {
  static const std::set<std::string> kBare = {"op",      "type",   "data", "index_order",
                                              "lengths", "matrix", "cache"};
  static const std::map<std::string, std::string> kUsual = {
      {"batch", "1"},       {"incx", "1"}, {"incy", "1"},          {"seed", "1"},
      {"index_bits", "32"}, {"base", "0"}, {"result_on", "device"}};
  std::vector<std::string> pieces;
  for (const auto& [key, parameter] : parameters) {
    const std::string text = text_of(parameter);
    const auto usual = kUsual.find(key);
    // The layout follows from the others.
    if (key == "layout" || (usual != kUsual.end() && usual->second == text)) continue;
    pieces.push_back(kBare.count(key) != 0 ? text : key + "=" + text);
  }
  return fmt::format("{}", fmt::join(pieces, "/"));
}

}  // namespace

Problem problem_of(const Case& c) {
  if (c.stored) return *c.stored;
  const Operation& op = operation(c.op);
  Problem problem{c.op, c.type, {}, {}, c.index, c.recipe};
  problem.ddof = c.ddof;
  problem.index.seed = c.recipe.seed;
  problem.eps = c.eps;
  try {
    problem.x = generated_operand(c, Side::x);
    const Layout& x = problem.x.layout;
    if (op.reads_y) {
      problem.y =
          op.y_is_weights && c.shapes.size() < 2
              ? generated_vector(x.shape[x.rank - 1], 1, for_side(c.offsets, Side::y).value_or(0))
              : generated_operand(c, Side::y);
    }
    if (op.is_ragged) {
      problem.pattern =
          c.pattern ? c.pattern : make_pattern(op.usual_pattern(c, problem.x.layout.shape[0]));
    }
  } catch (const LayoutError& error) {
    throw UsageError(fmt::format("this input cannot be laid out: {}.", error.what()));
  }
  fit_operands(op, c.axes, problem.x.layout, problem.y.layout);
  if (op.accepts_axis) problem.axis = {c.axes, problem.x.layout};
  validate(problem);
  return problem;
}

Parameters parameters_of(const Case& c) {
  const Problem problem = problem_of(c);
  const Operation& op = operation(c.op);
  Parameters parameters = {{"op", name_of(c.op)},
                           {"type", name_of(c.type)},
                           {"n", op.size(problem)},
                           {"batch", problem.pattern ? 1 : op.extent(problem).outputs},
                           {"incx", c.incx},
                           {"incy", op.reads_y ? c.incy : 1},
                           {"layout", layout_name(c, problem)}};
  add_layout(c, parameters);
  if (const Axes axes = problem.axis) {
    parameters.emplace_back("axis",
                            axes.are_several() ? Parameter(axes.text()) : Index{axes.last()});
  }
  if (problem.ddof != 0) parameters.emplace_back("ddof", problem.ddof);
  if (op.takes_eps && problem.eps != kUsualEps) parameters.emplace_back("eps", problem.eps);
  if (op.has_indices()) add_indices(c, problem, parameters);
  parameters.emplace_back("data", c.stored ? "file" : name_of(c.recipe.data));
  if (!c.files.empty()) parameters.emplace_back("files", c.files);
  if (!c.stored) {
    if (c.recipe.data == Data::ill_conditioned) {
      parameters.emplace_back("target_condition", c.recipe.condition);
    }
    parameters.emplace_back("seed", static_cast<Index>(c.recipe.seed));
  }
  if (c.launch) parameters.emplace_back("launch", name_of(*c.launch));
  if (c.threads) parameters.emplace_back("threads", Index{*c.threads});
  if (c.timing != TimingMode::call) parameters.emplace_back("timing", name_of(c.timing));
  parameters.emplace_back("result_on", name_of(c.result_on));
  parameters.emplace_back("cache", name_of(c.cache));
  return parameters;
}

std::string case_id(const Case& c) { return id_of(parameters_of(c)); }

std::string family_id(const Case& c) {
  Parameters parameters = parameters_of(c);
  parameters.erase(std::find_if(parameters.begin(), parameters.end(),
                                [](const auto& parameter) { return parameter.first == "n"; }));
  return id_of(parameters);
}

}  // namespace dotbench::bench
