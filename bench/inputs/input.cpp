#include "inputs/input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "inputs/operand_files.hpp"
#include "model/names.hpp"
#include "support/shared_memory.hpp"

namespace dotbench::bench {
namespace {

using files::Contents;

class Loader {
 public:
  Loader(const Input& input, Op op, std::optional<Type> type)
      : input_(input), operation_(operation(op)), files_(input, op, type) {
    problem_.type = files_.type;
    problem_.op = op;
    problem_.ddof = input.ddof.value_or(0);
    problem_.eps = input.eps.value_or(kUsualEps);
  }

  LoadedProblem load() && {
    problem_.x = view_of(files_.x, Side::x);
    if (operation_.reads_y)
      problem_.y = operation_.y_is_weights ? weights() : view_of(files_.y, Side::y);
    if (input_.is_blas_call(operation_)) {
      lay_out_vectors();
    } else {
      reconcile_shapes();
    }
    if (operation_.is_ragged) {
      read_pattern();
    } else if (operation_.takes_index) {
      read_indices();
    }
    if (operation_.accepts_axis) problem_.axis = {input_.axes, problem_.x.layout};
    validate(problem_);
    if (const auto excess = too_many_terms(extent_of(problem_).terms()))
      throw UsageError("this call " + *excess + ".");
    const std::array<Index, 2> columns = {printed_columns(files_.x),
                                          operation_.reads_y ? printed_columns(files_.y) : 0};
    // Where workers read them.
    problem_.x.data = move_to_shared(std::move(files_.x.contents->bytes));
    if (operation_.reads_y) {
      problem_.y.data = files_.y.contents == files_.x.contents
                            ? problem_.x.data
                            : move_to_shared(std::move(files_.y.contents->bytes));
    }
    const std::array origins = {files_.x.contents->origin, files_.y.contents->origin};
    return {std::move(problem_),
            std::move(overrun_),
            overrun_by_base_,
            std::move(files_.notes),
            columns,
            origins};
  }

 private:
  Index printed_columns(const Source& source) const {
    const Shape& shape = source.contents->shape;
    const bool is_told = !input_.shapes.empty() || !input_.orders.empty() ||
                         !input_.offsets.empty() || input_.is_blas_call(operation_);
    return source.contents->is_text && shape.size() == 2 && !is_told ? shape[1] : 0;
  }

  Array view_of(const Source& source, Side side) const {
    const Contents& contents = *source.contents;
    Array array;
    array.capacity = static_cast<Index>(contents.bytes.size() / size_of(problem_.type));
    array.offset = for_side(input_.offsets, side).value_or(0);
    if (array.capacity == 0) throw UsageError(source.name + ": the array is empty");
    if (array.offset >= array.capacity) {
      throw UsageError(fmt::format("{}: --offset {} lies past its {} elements", source.name,
                                   array.offset, array.capacity));
    }

    const std::optional<Shape> shape = for_side(input_.shapes, side);
    const Order stored = contents.column_major ? Order::col : Order::row;
    const Order order = for_side(input_.orders, side).value_or(stored);
    const Shape& own = contents.shape;
    if (!shape && order != stored && own.front() != own.back()) {
      throw UsageError(source.name + ": --order differs from the file's own, so pass --shape too");
    }
    const Shape rest = {array.capacity - array.offset};
    array.layout = dense_layout(shape.value_or(array.offset == 0 ? own : rest), order);
    const Index size = array.layout.size();
    if (size > rest[0] || (size < rest[0] && input_.offsets.empty())) {
      throw UsageError(fmt::format("{}: --shape {} has {} elements, but the file holds {}{}",
                                   source.name, format_shape(array.layout), size, rest[0],
                                   array.offset > 0 ? " after the offset" : ""));
    }
    if (const auto slice = for_side(input_.slices, side)) apply_slice(*slice, array);
    return array;
  }

  // The layout's flags are x's, unless there are two of each.
  Array weights() {
    const Layout& x = problem_.x.layout;
    if (input_.y_file.empty()) {
      files_.y = files_.source_of("the weights", std::vector<double>(x.shape[x.rank - 1], 1));
      files_.notes.emplace_back("no file holds y, so the weights are 1");
    }
    if (input_.shapes.size() > 1 || input_.slices.size() > 1) return view_of(files_.y, Side::y);
    const Shape& shape = files_.y.contents->shape;
    Layout layout = dense_layout(shape, Order::row);
    squeeze(layout);
    return {layout, 0, layout.size(), nullptr};
  }

  // How many elements lie in the buffer at this increment.
  static Index reach(const Array& array, Index increment) {
    return increment == 0 ? INT64_MAX
                          : (array.capacity - array.offset - 1) / std::abs(increment) + 1;
  }

  static void make_vector(Array& array, Index n, Index increment) {
    array.layout = detail::make_layout({n}, {increment});
    if (increment < 0 && n > 0) array.offset -= (n - 1) * increment;
  }

  void lay_out_vectors() {
    const Index incx = input_.incx.value_or(1);
    const Index incy = input_.incy.value_or(1);
    const Index x_reach = reach(problem_.x, incx);
    const Index y_reach = operation_.reads_y ? reach(problem_.y, incy) : INT64_MAX;
    const bool y_limits = !operation_.y_is_a_table() && y_reach < x_reach;
    const Index most = y_limits ? y_reach : x_reach;
    if ((!input_.n && most == INT64_MAX) || (operation_.y_is_a_table() && incy == 0)) {
      throw UsageError("an increment of 0 leaves the length open. Pass --n, or another increment.");
    }
    const Index n = std::min(input_.n.value_or(most), most);
    if (input_.n > most) {
      overrun_ = fmt::format(
          "n = {} with increment {} runs past the end of {}, whose buffer of {} elements holds "
          "only "
          "{} at that increment",
          *input_.n, y_limits ? incy : incx, y_limits ? "y" : "x",
          (y_limits ? problem_.y : problem_.x).capacity, most);
    } else if (!input_.n && operation_.y_follows_x && x_reach != y_reach) {
      files_.notes.push_back(fmt::format("took n = {}, the most that both buffers hold", n));
    }
    make_vector(problem_.x, n, incx);
    if (operation_.reads_y) make_vector(problem_.y, operation_.y_is_a_table() ? y_reach : n, incy);
  }

  static void squeeze(Layout& layout) {
    const int longest = std::max_element(layout.shape, layout.shape + layout.rank) - layout.shape;
    if (layout.shape[longest] != layout.size()) return;
    layout = detail::make_layout({layout.shape[longest]}, {layout.strides[longest]});
  }

  // One row of a ragged sum's x is a vector, unless there is only one term for it.
  void read_pattern() {
    Layout& x = problem_.x.layout;
    const auto columns =
        operation_.y_is_a_table() ? std::optional(problem_.y.layout.size()) : std::nullopt;
    LoadedPattern loaded =
        files_.matrix ? std::move(*files_.matrix) : load_pattern(input_, problem_.op, columns);
    if (loaded.index) reject_shifted_pairs(files_.x, {input_.index_file, loaded.index});
    if (loaded.pattern->rows() == 1 && files_.x.contents->shape == Shape{1, x.size()} &&
        x.size() > 1) {
      x = detail::make_layout({1, x.size()}, {x.size(), x.strides[0]});
      if (operation_.y_follows_x) problem_.y.layout = x;
    }
    problem_.pattern = loaded.pattern;
    problem_.index.base = loaded.base;
    problem_.index.bits = loaded.bits;
    overrun_ = loaded.overrun;
    overrun_by_base_ = !overrun_.empty();
    for (const auto& [name, note] : loaded.notes) files_.add_note(name, note);
  }

  void reconcile_shapes() {
    Layout& x = problem_.x.layout;
    Layout& y = problem_.y.layout;
    if (!operation_.takes_matrices) {
      if (input_.axes.empty()) squeeze(x);
      if (operation_.reads_y && (input_.axes.empty() || y.size() != x.size())) squeeze(y);
    } else if (x.rank == 1 && y.rank == 1 && !operation_.only_last_axis) {
      throw UsageError(name_of(problem_.op) + " takes matrices. Pass --shape, as in --shape 2x3" +
                       (operation_.y_follows_x ? "." : ",3x2."));
    }
    fit_operands(operation_, input_.axes, x, y);
    if (input_.n && *input_.n != x.size()) {
      throw UsageError(fmt::format("--n is {}, but the view has {} elements", *input_.n, x.size()));
    }
    if (operation_.y_follows_x && !operation_.y_is_weights && format_shape(x) != format_shape(y)) {
      throw UsageError(fmt::format("the sizes differ: x ({}) has {} elements, and y ({}) has {}",
                                   files_.x.name, format_shape(x), files_.y.name, format_shape(y)));
    }
  }

  void read_indices() {
    IndexList list = read_index_list(input_.index_file, input_);
    std::vector<Index>& indices = list.values;
    for (const std::string& note : list.contents->notes) files_.add_note(input_.index_file, note);
    reject_shifted_pairs(files_.x, {input_.index_file, list.contents});
    const auto n = static_cast<std::size_t>(problem_.x.layout.size());
    if (indices.size() < n || (indices.size() > n && !input_.n)) {
      throw UsageError(fmt::format("{}: there are {} indices for the {} elements of x",
                                   input_.index_file, indices.size(), n));
    }
    indices.resize(n);
    IndexArray& index = problem_.index;
    const Index size = problem_.y.layout.size();
    const auto first_outside = [&](int base) {
      return std::find_if(indices.begin(), indices.end(),
                          [&](Index i) { return i < base || i - base >= size; });
    };
    index.base = input_.base.value_or(0);
    index.bits = input_.index_bits.value_or(size < INT32_MAX ? 32 : 64);
    if (const auto outside = first_outside(index.base); outside != indices.end()) {
      const std::string cause = fmt::format(
          "index {} (entry {} of {}) lies outside the {} elements of y with base {}", *outside,
          outside - indices.begin() + 1,
          std::filesystem::path(input_.index_file).filename().string(), size, index.base);
      index.base = 1 - index.base;
      if (first_outside(index.base) != indices.end()) throw UsageError(cause);
      overrun_ = fmt::format("{}; all fit with --base {}", cause, index.base);
      overrun_by_base_ = true;
    }
    index.data = std::make_shared<const std::vector<Index>>(std::move(indices));
  }

  const Input& input_;
  const Operation& operation_;
  OperandFiles files_;
  Problem problem_;
  std::string overrun_;
  bool overrun_by_base_ = false;
};

}  // namespace

LoadedProblem load_input(const Input& input, Op op, std::optional<Type> type) {
  if (!input.y_file.empty()) op = operation(op).with_y.value_or(op);
  reject_idle_flags(input, op);
  return Loader(input, op, type).load();
}

Problem load_problem(const Input& input, Op op, std::optional<Type> type) {
  LoadedProblem loaded = load_input(input, op, type);
  if (!loaded.overrun.empty()) throw UsageError(loaded.overrun);
  for (const std::string& note : loaded.notes) fmt::print(stderr, "dotbench: {}\n", note);
  return std::move(loaded.problem);
}

}  // namespace dotbench::bench
