#include "judge/battery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "judge/judged_operation.hpp"
#include "judge/shapes.hpp"
#include "model/names.hpp"

namespace dotbench::bench {
namespace {

using detail::make_layout;

constexpr Index kBasicRows = 2053;  // The one of kRowCounts that every variant gets.
constexpr Index kManyRows = 600;    // More than the multiprocessors of any GPU.
// Three elements so far apart pass an int, and five an unsigned. The gaps stay untouched.
constexpr Index kFar = (Index{1} << 30) + 1;

constexpr const char* kFarCause = "an offset is computed in 32 bits: index times stride needs 64";

// For an array that is dense, or repeats one row.
void store(Array& array, Type type, const std::vector<double>& parts) {
  const Layout layout = array.layout;
  array = stored_vector(type, parts);
  array.layout = layout;
}

}  // namespace

Arrange vectors(Index incx, Index incy, Index x_lead, Index y_lead) {
  return [=](Problem& problem, Index n) {
    problem.x = generated_vector(n, incx, x_lead);
    if (operation(problem.op).reads_y) problem.y = generated_vector(n, incy, y_lead);
  };
}

void along(Axes axes, const Array& x, Problem& problem) {
  problem.axis = axes;
  problem.x = x;
  if (operation(problem.op).reads_y) problem.y = x;
}

Array matrix(Index rows, Index columns, bool by_rows, Index padding) {
  return generated_array(by_rows ? make_layout({rows, columns}, {columns + padding, 1})
                                 : make_layout({rows, columns}, {1, rows + padding}));
}

Arrange rows_of(Index rows, bool shared_y) {
  return [=](Problem& problem, Index n) {
    problem.x = matrix(rows, n, true);
    const Operation& op = operation(problem.op);
    if (op.takes_axis) problem.axis = 1;
    if (op.reads_y)
      problem.y =
          shared_y || op.y_is_weights ? generated_array(make_layout({rows, n}, {0, 1})) : problem.x;
  };
}

void Battery::add_lengths_and_steps(const std::string& cause) {
  add("lengths", Method::structure, edge_lengths(), vectors(), cause);
  add_offsets();
  add_strides();
}

void Battery::add_vectors() {
  add_lengths_and_steps("");
  add("busy-stream", Method::late_inputs, {257, kManyBlocks}, vectors(), kStreamCause);
  add_timed({1000, kManyBlocks}, vectors());
  add_special_values("", vectors());
  if (!operation(op_).revealing_data.empty()) {
    add_rounding(vectors());
    add_views();
  }
  if (operation(op_).takes_axis) add_axes();
  add("repeats", Method::repeats, {1000, kManyBlocks}, vectors(), kRepeatCause);
  add_long_vectors();
}

bool Battery::main_case() const {
  return is_foremost && (type_ == Type::f32 || type_ == Type::f64);
}

Check& Battery::add(const std::string& name, Method method, Lengths lengths, const Arrange& shape,
                    const std::string& cause) {
  for (Index& length : lengths) length = std::min(length, longest);
  if (!selection_.sizes.empty()) lengths = selection_.sizes;
  std::sort(lengths.begin(), lengths.end());
  if (depth_ == Depth::light && selection_.sizes.empty() && name != "lengths") {
    lengths = {lengths.back()};
  }
  const auto problem = [shape, op = op_, type = type_, seed = selection_.seed,
                        ddof = selection_.ddof, eps = selection_.eps](Index n) {
    Problem made;
    made.ddof = operation(op).takes_ddof ? ddof : 0;
    made.op = op;
    made.type = type;
    made.eps = eps.value_or(kUsualEps);
    // New values at each length, so that what one call leaves behind is wrong for the next.
    made.recipe.seed = made.index.seed = scramble(seed) + static_cast<std::uint64_t>(n);
    shape(made, n);
    return made;
  };
  const std::string full_name =
      fmt::format("{}/{}/{}{}", name_of(op_), name_of(type_), prefix_, name);
  Check& check = checks_.emplace_back(Check{full_name, method, lengths, problem, nullptr, cause});
  check.scope = scope_;
  return check;
}

// The sanitizer has time only for the basic ones.
void Battery::add_more(Scope scope, const std::string& name, Method method, const Lengths& lengths,
                       const Arrange& shape, const std::string& cause, bool fills_gaps) {
  if (depth_ == Depth::light && scope != Scope::basic) return;
  Check& check = add(name, method, lengths, shape, cause);
  check.scope = scope;
  check.budgeted = method == Method::structure && fills_gaps;
  check.fills_gaps = fills_gaps;
}

void Battery::add_timed(const Lengths& lengths, const Arrange& shape) {
  add("timed", Method::timed, lengths, shape, "");
}

void Battery::add_batch_sizes(const std::string& name, bool shared_y) {
  add(name, Method::batches, {129, 4099}, rows_of(kManyRows, shared_y), kBatchCause);
  for (const auto& [rows, widths] : kLargeBatches) {
    add_more(Scope::shapes, fmt::format("{}-to-{}", name, rows), Method::batches, widths,
             rows_of(rows, shared_y), kBatchCause);
  }
}

Lengths Battery::edge_lengths() const {
  if (depth_ == Depth::light) return {0, 1, 33, 257, 1024, kManyBlocks};
  const bool every = depth_ == Depth::thorough && is_foremost;
  Lengths lengths(every ? 2101 : main_case() ? 10 : 6);
  std::iota(lengths.begin(), lengths.end(), 0);
  for (Index edge = 16; edge <= 4096; edge *= main_case() ? 2 : 4) {
    if (edge > lengths.back()) lengths.insert(lengths.end(), {edge - 1, edge, edge + 1});
  }
  lengths.push_back(kManyBlocks);
  return lengths;
}

// Every pair of starts within a 16-byte load.
void Battery::add_offsets() {
  const auto starts = static_cast<Index>(std::max<std::size_t>(16 / size_of(type_), 2));
  const bool thorough = depth_ == Depth::thorough;
  for (Index x = 0; x < starts; ++x) {
    for (Index y = 0; y < (operation(op_).reads_y ? starts : 1); ++y) {
      const bool first_step = x <= 1 && y <= 1;
      const bool every_pair = thorough || (main_case() && depth_ == Depth::usual);
      if (x + y == 0 || (!first_step && !every_pair && x + y != starts)) continue;
      Lengths lengths = thorough ? Lengths{1, 2, 7, 67, 1031} : Lengths{3, 517};
      if (thorough || (x == 1 && first_step)) lengths.push_back(kManyBlocks);
      add(fmt::format("offsets={},{}", x, y), Method::structure, lengths, vectors(1, 1, x, y),
          kAlignmentCause);
    }
  }
  for (const Index lead : aligned_leads()) {
    const Index of_y = operation(op_).reads_y ? lead : 0;
    add(fmt::format("offsets={},{}", lead, of_y), Method::structure, {517},
        vectors(1, 1, lead, of_y), kAlignmentCause);
  }
}

// For a kernel that asks for 16 or 32 bytes, and needs more.
Lengths Battery::aligned_leads() const {
  const auto size = static_cast<Index>(size_of(type_));
  return size < 16 ? Lengths{16 / size, 32 / size} : Lengths{2};
}

void Battery::add_strides() {
  std::vector<std::pair<Index, Index>> pairs = {{2, 2}, {-1, 1}, {0, 1}};
  if (is_foremost) pairs.insert(pairs.end(), {{1, 3}, {1, 0}, {-1, -1}, {3, -2}, {32, 32}});
  if (!selection_.strides.empty()) pairs.clear();
  for (const Index stride : selection_.strides) pairs.emplace_back(stride, stride);
  for (const auto& [incx, incy] : pairs) {
    Lengths lengths = {2, 5, 517};
    if (depth_ == Depth::thorough || (incx == 2 && incy == 2)) lengths.push_back(kManyBlocks);
    add(fmt::format("strides={},{}", incx, incy), Method::structure, lengths, vectors(incx, incy),
        std::min(incx, incy) > 0
            ? "a stride is ignored, or applied to the wrong vector"
            : "a stride that is negative or zero is mishandled: element i is x[i * incx]");
  }
}

void Battery::add_special_values(const std::string& prefix, const Arrange& shape) {
  for (const SpecialInput& input : judged(op_).special_inputs(type_)) {
    Check& check = add(prefix + input.name, Method::rounding, input.lengths, shape, input.cause);
    check.only_notes = input.only_notes;
    check.store = [input](Problem& problem) {
      const auto filled = [&](const Array& array) {
        return std::vector<double>(array.layout.size() * parts_of(problem.type), input.fill);
      };
      if (operation(problem.op).reads_y) store(problem.y, problem.type, filled(problem.y));
      std::vector<double> parts = filled(problem.x);
      if (!parts.empty()) input.change_x(parts);
      store(problem.x, problem.type, parts);
    };
  }
}

void Battery::add_row_edges(const std::string& prefix, bool shared_y) {
  const auto rows = [shared_y](Index count) { return rows_of(count, shared_y); };
  add(prefix + "rows=1", Method::structure, {1, 517}, rows(1), "a lone row is mishandled");
  std::set<Index> leads = {1};
  for (const Index lead : aligned_leads()) leads.insert(lead);
  for (const Index lead : leads) {
    const auto shifted = [lead, shape = rows(3)](Problem& problem, Index n) {
      shape(problem, n);
      problem.x = generated_array(problem.x.layout, lead);
      if (operation(problem.op).reads_y) problem.y = generated_array(problem.y.layout, lead);
    };
    add(fmt::format("{}offset={}", prefix, lead), Method::structure, {64}, shifted,
        kAlignmentCause);
  }
  add(prefix + "busy-stream", Method::late_inputs, {257}, rows(3), kStreamCause);
  add_special_values(prefix, rows(3));
  add_more(Scope::shapes, prefix + "repeats", Method::repeats, {517, kManyBlocks}, rows(2),
           kRepeatCause);
  add_more(Scope::shapes, prefix + "widths", Method::structure, kWidths, rows(2));
  for (const auto& [count, widths] : kRowCounts) {
    add_more(count == kBasicRows ? Scope::basic : Scope::shapes,
             fmt::format("{}rows={}", prefix, count), Method::structure, widths, rows(count));
  }
  for (const auto& [count, widths] : kLargeMatrices) {
    add_more(Scope::large, fmt::format("{}large-rows={}", prefix, count), Method::structure, widths,
             rows(count));
  }
  for (const Index count : {3, 5}) add_far_rows(prefix, count, shared_y);
  const auto backwards = [shape = rows(3), shared_y](Problem& problem, Index n) {
    shape(problem, n);
    problem.x = generated_array(make_layout({3, n}, {-n, -1}));
    if (operation(problem.op).reads_y && !shared_y) problem.y = problem.x;
  };
  add_more(Scope::shapes, prefix + "backwards", Method::structure, {2, 517}, backwards,
           "a negative step is mishandled: element i of row r is x[r * ldx + i * incx]");
}

void Battery::add_far_rows(const std::string& prefix, Index count, bool shared_y) {
  for (const Side side : {Side::x, Side::y}) {
    if (side == Side::y && (shared_y || !operation(op_).reads_y)) continue;
    const auto far = [=](Problem& problem, Index n) {
      rows_of(count, shared_y)(problem, n);
      // The step keeps every row as aligned as the first.
      (side == Side::x ? problem.x : problem.y) =
          generated_array(make_layout({count, n}, {kFar + 255, 1}));
    };
    add_more(Scope::shapes,
             fmt::format("{}far-apart-{}-rows={}", prefix, side == Side::x ? "x" : "y", count),
             Method::structure, {5}, far, kFarCause, false);
  }
}

void Battery::add_rounding(const Arrange& shape) {
  const std::vector<Data>& kinds = operation(op_).revealing_data;
  for (const Data data : selection_.data.empty() ? kinds : selection_.data) {
    const auto with_data = [shape, data](Problem& problem, Index n) {
      shape(problem, n);
      problem.recipe.data = data;
      problem.recipe.condition = natural_scalar(problem.type) == Scalar::f64 ? 1e20 : 1e8;
    };
    const bool long_too = is_foremost && (data == Data::ill_conditioned || data == Data::positive);
    add(name_of(data), Method::rounding, long_too ? Lengths{8, 100, kManyBlocks} : Lengths{8, 517},
        with_data, kAccuracyCause);
  }
}

void Battery::add_views() {
  const auto view = [&](const char* name, const Arrange& shape) {
    const auto used_operands = [shape](Problem& problem, Index n) {
      shape(problem, n);
      if (!operation(problem.op).reads_y) problem.y = {};
    };
    add(name, Method::structure, {1, 18, 1031}, used_operands,
        "a view is read as if one stride described it");
  };
  view("view-interior", [](Problem& p, Index n) { p.x = p.y = matrix(18, n, true, 2); });
  view("view-transposed", [](Problem& p, Index n) {
    p.x = matrix(5, n, true);
    p.y = matrix(5, n, false);
  });
  view("view-4d", [](Problem& p, Index n) {
    p.x = generated_array(make_layout({2, 3, n, 2}, {-15 * n - 7, 5 * n + 1, 5, -2}), 1);
    p.y = generated_array(make_layout({2, 3, n, 2}, {n, 0, 1, 2 * n}));
  });
}

void Battery::add_axes() {
  // The length is that of the axis.
  const auto lines = [](Index count, int axis, bool by_rows, Index padding = 0) -> Arrange {
    return [=](Problem& problem, Index n) {
      along(axis, matrix(axis == 0 ? n : count, axis == 0 ? count : n, by_rows, padding), problem);
    };
  };
  const char* cause = "terms are lost or added to another result, or the wrong axis is reduced";
  for (const int axis : {1, 0}) {
    const auto add_one = [&](const char* name, Method method, const Lengths& lengths,
                             const Arrange& shape) {
      add(fmt::format("axis={}-{}", axis, name), method, lengths, shape,
          method == Method::timed      ? ""
          : method == Method::rounding ? kAccuracyCause
                                       : cause);
    };
    add_one("few", Method::structure, {0, 1, 33, 1025, kManyBlocks}, lines(3, axis, true));
    add_one("many", Method::structure, {1, 16, 130}, lines(304, axis, true));
    add_one("padded", Method::structure, {3, 517}, lines(9, axis, false, 3));
    add_one("rounding", Method::rounding, {517}, lines(36, axis, true));
    add_one("timed", Method::timed, {517}, lines(8, axis, true));
  }
  add_row_edges("axis=1-", false);
  add_more(Scope::shapes, "axis=0-rows=70001", Method::structure, {3}, lines(70001, 0, true));
  add_batch_sizes("batch-sizes", false);
  const auto of_four = [](const AxisList& list) -> Arrange {
    return [list](Problem& problem, Index n) {
      const Layout layout = make_layout({2, 3, n, 2}, {-15 * n - 7, 5 * n + 1, 5, -2});
      along({list, layout}, generated_array(layout, 1), problem);
    };
  };
  add("axis=2-of-4", Method::structure, {1, 18}, of_four({2}), cause);
  add("axes=0,2-of-4", Method::structure, {1, 18, 1031}, of_four({0, 2}), cause);
  if (operation(op_).reads_y) {
    add("shared-y", Method::structure, {1, 16, 517}, rows_of(9, true), cause);
    add("shared-y-timed", Method::timed, {517}, rows_of(9, true), "");
    add("shared-y-rounding", Method::rounding, {517}, rows_of(9, true), kAccuracyCause);
  }
  add("no-results", Method::structure, {5}, lines(0, 1, true),
      "it writes a result that does not exist");
}

void Battery::add_long_vectors() {
  if (depth_ == Depth::light) return;
  Lengths lengths = {(1 << 16) + 1, (1 << 20) + 3};
  if (main_case()) lengths.push_back((1 << (type_ == Type::f32 ? 24 : 22)) + 5);
  add_more(Scope::shapes, "widths", Method::structure, kWidths, vectors());
  add("long", Method::structure, lengths, vectors(), kLongCause).budgeted = true;
  add("long-timed", Method::timed, lengths, vectors(), "").budgeted = true;
  // Past 65,535 blocks of 256 threads, and of 1,024.
  add_more(Scope::large, "longest", Method::structure, {(1 << 24) + 7, (1 << 26) + 1}, vectors(),
           kLongCause);
  if (std::any_of(selection_.sizes.begin(), selection_.sizes.end(), [](Index n) { return n > 5; }))
    return;
  const Scope scope = is_foremost && type_ == Type::f32 ? Scope::basic : Scope::shapes;
  add_more(scope, "far-apart-x", Method::structure, {3, 5}, vectors(kFar, 1), kFarCause, false);
  if (operation(op_).reads_y)
    add_more(scope, "far-apart-y", Method::structure, {3, 5}, vectors(1, kFar), kFarCause, false);
}

std::vector<Check> battery(const Selection& selection, Depth depth) {
  std::vector<Check> checks;
  for (const Op op : all_ops()) {
    for (const Type type : kAllTypes) {
      if (!admits(selection.ops, op) || !admits(selection.types, type)) continue;
      Battery of_op(selection, depth, op, type, checks);
      judged(op).add_checks(of_op);
    }
  }
  const auto is_too_slow = [depth](const Check& check) {
    return depth == Depth::light && check.scope != Scope::basic;
  };
  checks.erase(std::remove_if(checks.begin(), checks.end(), is_too_slow), checks.end());
  return checks;
}

}  // namespace dotbench::bench
