#include "inputs/operand_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "inputs/generator.hpp"
#include "model/names.hpp"
#include "support/host_limits.hpp"
#include "support/paths.hpp"

namespace dotbench::bench {
namespace {

using files::ArrayFile;
using files::Contents;

Type choose_type(const ArrayFile& x, const ArrayFile& y, const Operation& op) {
  const std::optional<Type> of_x = x.stored_type();
  const std::optional<Type> of_y = y.stored_type();
  for (const ArrayFile* file : {&x, &y}) {
    if (!file->is_raw() || file->stored_type()) continue;
    throw UsageError(file->name() +
                     ": raw binary does not say what it holds. Pass --type, such as --type f32.");
  }
  if (of_x && of_y && of_x != of_y) {
    throw UsageError(fmt::format("{} holds {} and {} holds {}. Pass --type to convert both to one.",
                                 x.name(), name_of(*of_x), y.name(), name_of(*of_y)));
  }
  return of_x.value_or(of_y.value_or(op.usual_type));
}

// Copies one column (dimension 1) or row (dimension 0) of a matrix, so that it is contiguous.
Source line_of(const Source& table, int dimension, Index which, std::size_t element_bytes) {
  const Contents& all = *table.contents;
  const Layout layout = dense_layout(all.shape, all.column_major ? Order::col : Order::row);
  const Index length = layout.shape[1 - dimension];
  Contents line;
  line.shape = {length};
  line.origin = all.origin;
  line.bytes.resize(length * element_bytes);
  for (Index i = 0; i < length; ++i) {
    const Index from = which * layout.strides[dimension] + i * layout.strides[1 - dimension];
    std::memcpy(&line.bytes[i * element_bytes], &all.bytes[from * element_bytes], element_bytes);
  }
  return {table.name, std::make_shared<Contents>(std::move(line))};
}

}  // namespace

void reject_shifted_pairs(const Source& one, const Source& other) {
  const Contents& a = *one.contents;
  const Contents& b = *other.contents;
  if (a.shape.size() != 1 || b.shape.size() != 1) return;
  const auto next_gap = [](const Contents& column, auto gap) {
    return gap == column.gaps.end() || *gap >= column.shape[0] ? INT64_MAX : *gap;
  };
  const auto [in_a, in_b] =
      std::mismatch(a.gaps.begin(), a.gaps.end(), b.gaps.begin(), b.gaps.end());
  const Index first = std::min(next_gap(a, in_a), next_gap(b, in_b));
  const bool as_many_lines = a.shape[0] + a.gaps.size() == b.shape[0] + b.gaps.size();
  if (first == INT64_MAX || !(as_many_lines || (a.has_inner_gap() && b.has_inner_gap()))) return;
  const bool is_in_a = first == next_gap(a, in_a);
  throw UsageError(fmt::format(
      "{}: the empty line before its number {} may be a missing value, and {} has none there. "
      "Fill in the missing values, or remove the empty lines.",
      (is_in_a ? one : other).name, first + 1, (is_in_a ? other : one).name));
}

OperandFiles::OperandFiles(const Input& input, Op op, std::optional<Type> asked)
    : input_(input), op_(op), operation_(operation(op)) {
  if (input.matrix.empty()) {
    read_operands(asked);
  } else {
    read_matrix_and_vector(asked);
  }
}

// Notes are saved with the results, so they name no more folders than they must.
void OperandFiles::add_note(const std::string& name, const std::string& note) {
  const std::string file = files::ArrayPath(name).file;
  notes.push_back(shortest_name(file, input_.paths()) + name.substr(file.size()) + ": " + note);
}

Contents OperandFiles::read(ArrayFile file, files::Element element) {
  const std::string name = file.name();
  const bool has_a_later_axis = std::any_of(input_.axes.begin(), input_.axes.end(),
                                            [](int axis) { return axis > 0 || axis < -1; });
  const bool expects_matrix =
      (operation_.takes_matrices || has_a_later_axis) && input_.shapes.empty();
  Contents contents =
      std::move(file).read({element, input_.decimal, expects_matrix, free_host_bytes()});
  for (const std::string& note : contents.notes) add_note(name, note);
  return contents;
}

void OperandFiles::read_operands(std::optional<Type> asked) {
  ArrayFile of_x(input_.x_file);
  std::optional<ArrayFile> of_y;
  if (!input_.y_file.empty() && input_.y_file != input_.x_file) of_y.emplace(input_.y_file);
  type = asked ? *asked : choose_type(of_x, of_y ? *of_y : of_x, operation_);
  const files::Element element = files::element_of(type);
  x = y = {input_.x_file, std::make_shared<Contents>(read(std::move(of_x), element))};
  if (of_y) y = {input_.y_file, std::make_shared<Contents>(read(std::move(*of_y), element))};
  if (input_.y_file.empty() && operation_.reads_y && !operation_.y_is_weights) share_one_file();
  for (const Source* source : {&x, &y}) {
    reject_row_numbers(*source);
    reject_column_of_totals(*source);
  }
  reject_a_doubtful_zero();
  if (of_y && !operation_.y_is_a_table()) reject_shifted_pairs(x, y);
}

Source OperandFiles::source_of(const std::string& name, const std::vector<double>& values) const {
  const auto contents = std::make_shared<Contents>();
  const files::Element element = files::element_of(type);
  contents->shape = {static_cast<Index>(values.size())};
  contents->bytes.resize(values.size() * element.bytes());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (files::store(element.scalar, values[i], &contents->bytes[i * element.bytes()])) continue;
    throw UsageError(fmt::format("{}: {} is too large for {}", name, values[i], element.name()));
  }
  return {name, contents};
}

// The one other file is the vector.
void OperandFiles::read_matrix_and_vector(std::optional<Type> asked) {
  if (!input_.x_file.empty() && !input_.y_file.empty())
    throw UsageError("--matrix takes one more file, which holds the vector");
  matrix = load_pattern(input_, op_);
  const std::string& name = input_.x_file.empty() ? input_.y_file : input_.x_file;
  if (name.empty()) {
    type = asked.value_or(operation_.usual_type);
    std::vector<double> vector(matrix->pattern->recipe().columns);
    for (std::size_t i = 0; i < vector.size(); ++i)
      vector[i] = Generator{}.value(static_cast<Index>(i), 0);
    y = source_of("the vector", vector);
    add_note(input_.matrix, "its vector is generated, from -1 to 1. --x FILE gives yours");
  } else {
    ArrayFile file(name);
    type = asked ? *asked : choose_type(file, file, operation_);
    y = {name, std::make_shared<Contents>(read(std::move(file), files::element_of(type)))};
    reject_row_numbers(y);
  }
  x = source_of(input_.matrix, matrix->values);
}

void OperandFiles::reject_column_of_totals(const Source& source) const {
  const std::string& name = source.contents->column_of_totals;
  if (name.empty() || !input_.slices.empty()) return;
  throw UsageError(fmt::format(
      "{}: the column {} seems to be a total of the others. Choose the columns, as in --slice "
      ":,:-1, or pass --slice :,: to use them all.",
      source.name, files::excerpt(name)));
}

// A header read as 0 changes the result only where positions count, or the lengths differ.
void OperandFiles::reject_a_doubtful_zero() const {
  const bool is_harmless = !operation_.gives_index && !operation_.y_is_a_table();
  for (const auto& [source, other] : {std::pair(&x, &y), std::pair(&y, &x)}) {
    const Contents& column = *source->contents;
    const bool is_one_longer = !operation_.y_is_a_table() && !input_.describes_a_view() &&
                               !input_.is_blas_call(operation_) &&
                               other->contents->shape == Shape{column.shape[0] - 1};
    if (!column.doubt_about_first_zero.empty() && (!is_harmless || is_one_longer))
      throw UsageError(source->name + ": " + column.doubt_about_first_zero);
  }
}

// They would be added in with the data.
void OperandFiles::reject_row_numbers(const Source& source) const {
  const Contents& table = *source.contents;
  if (!table.counts_its_rows || table.shape.size() != 2 || input_.describes_a_view() ||
      input_.is_blas_call(operation_))
    return;
  const std::string& name = table.first_column_name;
  if (name.empty() && (operation_.takes_matrices || !input_.axes.empty()))
    return;  // A bare matrix.
  throw UsageError(fmt::format(
      "{}: its first column{} seems to hold row numbers. Pass --slice :,1: to leave it out, or "
      "--slice :,: to use it.",
      source.name, name.empty() ? "" : ", " + files::excerpt(name) + ","));
}

void OperandFiles::share_one_file() {
  const Source whole = x;
  const Shape& shape = whole.contents->shape;
  const bool is_table = shape.size() == 2 && !input_.describes_a_view() &&
                        !operation_.takes_matrices && input_.axes.empty();
  if (is_table && (shape[1] == 2 || (shape[0] == 2 && !whole.contents->has_column_names))) {
    const int dimension = shape[1] == 2 ? 1 : 0;
    x = line_of(whole, dimension, 0, size_of(type));
    y = line_of(whole, dimension, 1, size_of(type));
    add_note(whole.name,
             fmt::format("its two {} are x and y", dimension == 1 ? "columns" : "rows"));
    if (whole.contents->counts_its_rows)
      add_note(whole.name, "x counts its rows. If it is no data, pass --slice :,1:");
  } else if (is_table && shape[1] > 2 && !input_.is_blas_call(operation_)) {
    throw UsageError(fmt::format(
        "{}: there are {} columns, so which are x and y? Choose two, as in --slice :,0:1 --slice "
        ":,1:2, or name the file twice for the whole matrix with itself.",
        whole.name, shape[1]));
  } else {
    add_note(whole.name, "it serves as both x and y");
  }
}

}  // namespace dotbench::bench
