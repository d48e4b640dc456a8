#include "judge/rows/row_operation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/battery.hpp"
#include "judge/bound.hpp"
#include "judge/changes.hpp"
#include "judge/structure.hpp"
#include "model/case.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kUsualElements = Index{1} << 22;
// A kernel that holds a row in one block takes minutes to compile for longer ones.
constexpr Index kLongestChecked = Index{1} << 17;
constexpr int kChangedRows = 8;
constexpr int kSampledElements = 8;

bool is_16_bit(Type type) { return size_of(type) == 2; }

// A large element changes its own output, and so shows an old result. The device judges every
// output from the inputs that it holds, so no answer has to be worked out here.
struct RowChanges : Changes {
  using Changes::Changes;

  Change of_large_terms(bool /*huge*/) override {
    const FloatFormat format = format_of(problem_.type);
    const double ceiling = std::ldexp(1.0, format.greatest_exponent / 2 - 1);
    Change change;
    const Index count = std::min<Index>(kChangedRows, extent_.outputs);
    const Index first = random_.below(extent_.outputs);
    for (Index i = 0; i < count; ++i) {
      const Index start = (first + i * extent_.outputs / count) % extent_.outputs * extent_.length;
      double largest = 0;
      for (int sample = 0; sample < kSampledElements; ++sample)
        largest = std::max(largest, x_[start + random_.below(extent_.length)].re);
      const double value = std::min(largest + 3, ceiling) * random_.significand(format.precision);
      change.edits.push_back(
          {Side::x, start + random_.position(extent_.length), {round_to(problem_.type, value), 0}});
    }
    if (operation(problem_.op).reads_y) {
      change.edits.push_back(
          {Side::y, random_.position(extent_.length), {-random_.significand(format.precision), 0}});
    }
    return change;
  }
};

}  // namespace

RowOperation::RowOperation() {
  gives_rows = takes_batch = takes_matrices = only_last_axis = true;
  kernels_fix_width = pytorch_is_peer = true;
  takes_empty = has_condition = is_one_sum = false;
  floor = "copy";
  remark_on_result = "row by row";
  large_results = this;
  usual_type = Type::f32;
}

RowPrecision RowOperation::precision(const Problem& problem, const ErrorModel& model) const {
  const FloatFormat steps = format_of(problem.type);
  const FloatFormat sums = narrower_format(model);
  const auto underflow = [](FloatFormat format) {
    // Only a half's subnormal numbers are never flushed.
    const bool is_half = format.least_exponent == format_of(Type::f16).least_exponent;
    return std::ldexp(1.0, format.least_exponent - (is_half ? format.precision : 0));
  };
  RowPrecision precision{steps, format_of(model.result)};
  // The judge's own doubles round too.
  precision.roundoff = static_cast<double>(accumulator_roundoff(model)) + 0x1p-53;
  precision.underflow = underflow(steps);
  if (!model.lower) return precision;
  precision.underflow = std::max(
      {precision.underflow, underflow(sums), underflow(input_format(model, problem.type))});
  precision.lost_squares = 4 * precision.underflow;
  if (model.lower->input_bits < steps.precision) {
    precision.input_share = std::ldexp(1.0, 1 - model.lower->input_bits);
    precision.input_floor = precision.underflow;
  }
  return precision;
}

void RowOperation::check(const Problem& problem) const {
  const Layout& x = problem.x.layout;
  const Layout& y = problem.y.layout;
  if (parts_of(problem.type) != 1) throw LayoutError("it takes real numbers");
  if (x.rank != 2) throw LayoutError("the rows of this view do not lie at equal steps");
  if (x.shape[0] >= WorstRow::kMostRows) throw LayoutError("it has more than 2^32 rows");
  if (reads_y &&
      (y.rank != 2 || y.strides[0] != 0 || y.shape[0] != x.shape[0] || y.shape[1] != x.shape[1])) {
    throw LayoutError(fmt::format("y must be one weight for each of the {} columns", x.shape[1]));
  }
}

Shape RowOperation::usual_shape(const Case& c, Side /*side*/) const { return {c.batch, c.n}; }

// The plain lengths, 2^10 to 2^24, become widths from 8 to 131,072.
bool RowOperation::adapt(Case& c) const {
  c.n /= 128;
  c.batch = kUsualElements / c.n;
  if (c.type == Type::f64) c.type = Type::bf16;
  return true;
}

// All dimensions but the last count rows, and each row has the same weights.
void RowOperation::widen_vector(Layout& x, Layout& y) const {
  const Index length = x.shape[x.rank - 1];
  Index rows = 1;
  Index step = length * x.strides[x.rank - 1];
  for (int d = x.rank - 2; d >= 0; rows *= x.shape[d--]) {
    if (x.shape[d] == 1) continue;
    if (rows == 1) step = x.strides[d];
    if (x.strides[d] != step * rows) return;
  }
  x = detail::make_layout({rows, length}, {step, x.strides[x.rank - 1]});
  const int last = y.rank - 1;
  if (reads_y && y.size() == y.shape[last])
    y = detail::make_layout({rows, y.shape[last]}, {0, y.strides[last]});
}

Extent RowOperation::extent(const Problem& problem) const {
  return {problem.x.layout.shape[0], problem.x.layout.shape[1]};
}

TermPositions RowOperation::term(const Problem& problem, Index row, Index k) const {
  const Index position = row * problem.x.layout.shape[1] + k;
  return {position, position};
}

TermProducts RowOperation::products(int /*parts*/, Complex<double> x, Complex<double> /*y*/) const {
  return {1, {{0, x.re, 1}}};
}

Reference RowOperation::reference(const Problem& problem) const {
  const Extent rows = extent(problem);
  const Scalar scalar = natural_scalar(problem.type);
  const RowPrecision held_to = precision(problem, {scalar, scalar});
  const Values y = row_of(problem, Side::y, 0);
  Reference reference{Values(rows.terms()), {}, {}, kNotMeasured};
#pragma omp parallel for schedule(static)
  for (Index row = 0; row < rows.outputs; ++row) {
    const JudgedRow judged(formula(problem), held_to, row, row_of(problem, Side::x, row), y,
                           Values(rows.length));
    std::transform(judged.exact.begin(), judged.exact.end(), &reference.exact[row * rows.length],
                   [&](double exact) { return round_to(type_of(scalar), exact); });
  }
  return reference;
}

Recipe RowOperation::structure_recipe(const Problem& problem, const ErrorModel& model,
                                      Index pass) const {
  const Extent rows = extent(problem);
  const int narrow_bits = format_of(is_16_bit(problem.type) ? problem.type : Type::f16).precision;
  Recipe recipe;
  recipe.data = Data::marked_rows;
  recipe.pass = pass;
  recipe.magnitude = model.lower ? 0 : 1;  // The marks may differ.
  RowMarks& made = recipe.marks = marks(problem, model, std::ldexp(0.95, -narrow_bits));
  made.rows = rows.outputs;
  // So few that one of them changes an output by more than its roundings can.
  const int count_bits = std::min(narrow_bits - (formula(problem).exponentiates ? 3 : 4), 8);
  while (rows.length > Index{1} << (made.spacing_bits + count_bits)) ++made.spacing_bits;
  while (64 * made.lane_step <= rows.length) made.lane_step *= 2;
  return recipe;
}

// Each pass that is asked for is as many of ours as it takes to meet every kind of row.
Passes RowOperation::passes(const Problem& problem, const ErrorModel& model,
                            const PassRequest& request) const {
  const RowMarks made = structure_recipe(problem, model, 0).marks;
  const Index turn = made.rows >= MarkedRows::kKinds ? 2 : MarkedRows::kKinds;
  const Index end = std::max(
      2 * detail::divide_up(Index{1} << made.spacing_bits, std::max<Index>(made.rows, 1)), turn);
  const Index first = request.first * turn;
  const Index sure_end = first + std::max(turn, request.most > 1 ? request.quick : 0);
  return {first, std::min(sure_end, end), end, end, true, 0, 1};
}

std::unique_ptr<Changes> RowOperation::changes(const ChangeBasis& basis) const {
  return std::make_unique<RowChanges>(basis);
}

void RowOperation::add_checks(Battery& battery) const {
  if (parts_of(battery.type()) != 1) return;
  battery.longest = kLongestChecked;
  const Arrange each_kind = rows_of(MarkedRows::kKinds);
  battery.add("lengths", Method::structure,
              {1, 2, 3, 4, 5, 7, 8, 16, 33, 64, 100, 257, 1000, 1024, 4096, kManyBlocks}, each_kind,
              "");
  battery.add_rounding(rows_of(5));
  battery.add_timed({16, 517}, rows_of(9));
  const auto layout = [&](const char* called, bool by_rows) {
    const auto arrange = [=](Problem& problem, Index n) {
      each_kind(problem, n);
      problem.x = matrix(MarkedRows::kKinds, n, by_rows, 3);
    };
    battery.add(called, Method::structure, {3, 517}, arrange, "it assumes that the rows are dense");
  };
  layout("padded", true);
  layout("by-columns", false);
  battery.add_row_edges("", true);
  battery.add_batch_sizes("batch-sizes", true);
}

std::vector<SpecialInput> RowOperation::special_inputs(Type /*type*/) const {
  return {one_among("nan", kNotMeasured, 1, ""), one_among("zeros", 0, 0, ""),
          one_among("negative", -4, -1, "")};
}

Values row_of(const Problem& problem, Side side, Index row) {
  if (side == Side::y && !operation(problem.op).reads_y) return {};
  const ElementReader elements(problem, side);
  const Index length = extent_of(problem).length;
  Values values(length);
  for (Index i = 0; i < length; ++i) values[i] = elements[row * length + i].re;
  return values;
}

}  // namespace dotbench::bench
