#include "inputs/input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "inputs/files/array_file.hpp"
#include "inputs/generator.hpp"
#include "inputs/pattern_files.hpp"
#include "model/names.hpp"
#include "support/host_limits.hpp"
#include "support/paths.hpp"
#include "support/shared_memory.hpp"

namespace dotbench::bench {
namespace {

using files::ArrayFile;
using files::Contents;

// An operand as its file holds it.
struct Source {
  std::string name;
  std::shared_ptr<Contents> contents;
};

Type choose_type(const ArrayFile& x, const ArrayFile& y, Op op) {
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
  return of_x.value_or(of_y.value_or(operation(op).usual_type));
}

// Copies one column (dimension 1) or row (dimension 0) of a matrix, so that it is contiguous.
Source line_of(const Source& matrix, int dimension, Index which, std::size_t element_bytes) {
  const Contents& all = *matrix.contents;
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
  return {matrix.name, std::make_shared<Contents>(std::move(line))};
}

// An empty line in a column is passed over, unless the other column shows that it may be a cell.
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

class Loader {
 public:
  Loader(const Input& input, Op op) : input_(input), operation_(operation(op)) {
    problem_.op = op;
    problem_.ddof = input.ddof.value_or(0);
    problem_.eps = input.eps.value_or(kUsualEps);
  }

  LoadedProblem load(std::optional<Type> type) && {
    reject_idle_flags();
    if (input_.matrix.empty()) {
      read_operands(type);
    } else {
      read_matrix_and_vector(type);
    }
    problem_.x = view_of(x_, Side::x);
    if (operation_.reads_y) problem_.y = operation_.gives_rows ? weights() : view_of(y_, Side::y);
    if (is_blas_call()) {
      lay_out_vectors();
    } else {
      reconcile_shapes();
    }
    if (operation_.is_ragged) {
      read_pattern();
    } else if (operation_.takes_index) {
      read_indices();
    }
    if (!operation_.gives_rows) problem_.axis = {input_.axes, problem_.x.layout};
    validate(problem_);
    if (const auto excess = too_many_terms(extent_of(problem_).terms()))
      throw UsageError("this call " + *excess + ".");
    const std::array<Index, 2> columns = {printed_columns(x_),
                                          operation_.reads_y ? printed_columns(y_) : 0};
    // Where workers read them.
    problem_.x.data = move_to_shared(std::move(x_.contents->bytes));
    if (operation_.reads_y) {
      problem_.y.data = y_.contents == x_.contents ? problem_.x.data
                                                   : move_to_shared(std::move(y_.contents->bytes));
    }
    const std::array origins = {x_.contents->origin, y_.contents->origin};
    return {std::move(problem_),
            std::move(overrun_),
            overrun_by_base_,
            std::move(notes_),
            columns,
            origins};
  }

 private:
  // The index chooses among its elements.
  bool y_is_a_table() const {
    return operation_.reads_y && operation_.takes_index && !operation_.y_follows_x;
  }

  bool describes_a_view() const { return !input_.shapes.empty() || !input_.slices.empty(); }

  bool is_blas_call() const {
    const bool has_vector_flags = input_.n || input_.incx || input_.incy || !input_.offsets.empty();
    return has_vector_flags && !describes_a_view() && !operation_.takes_matrices;
  }

  Index printed_columns(const Source& source) const {
    const Shape& shape = source.contents->shape;
    const bool is_told = !input_.shapes.empty() || !input_.orders.empty() ||
                         !input_.offsets.empty() || is_blas_call();
    return source.contents->is_text && shape.size() == 2 && !is_told ? shape[1] : 0;
  }

  // A flag that changed nothing would let the user believe in a call that was never judged.
  void reject_idle_flags() const {
    const std::string op = name_of(problem_.op);
    reject_idle_pattern_flags(input_, problem_.op);
    if (input_.x_file.empty() && input_.matrix.empty())
      throw UsageError("the file that holds x is missing");
    if (!operation_.reads_y) reject_flags_of_y(input_, problem_.op);
    for (const auto& [given, flag, property] :
         {std::tuple(!input_.axes.empty() && !operation_.gives_rows, "--axis",
                     &Operation::accepts_axis),
          std::tuple(input_.eps.has_value(), "--eps", &Operation::takes_eps),
          std::tuple(input_.ddof.has_value(), "--ddof", &Operation::takes_ddof)}) {
      if (!given || operation_.*property) continue;
      throw UsageError(
          fmt::format("{} belongs to --op {}, not to {}", flag, listed(ops_with(property)), op));
    }
    if (y_is_a_table() && input_.matrix.empty() &&
        (input_.index_file.empty() || input_.y_file.empty())) {
      throw UsageError(op + (operation_.takes_sparse_matrix
                                 ? " needs --matrix, or else its values, the vector, --index and "
                                   "--starts"
                                 : " needs three files: x, y and --index"));
    }
    if (!input_.matrix.empty() && (describes_a_view() || is_blas_call()))
      throw UsageError("with --matrix, the vector is a whole file. Leave out the layout's flags.");
    const bool has_increment = input_.incx.value_or(1) != 1 || input_.incy.value_or(1) != 1;
    if ((has_increment && describes_a_view()) ||
        ((has_increment || input_.n) && operation_.takes_matrices)) {
      throw UsageError(
          "--n, --incx and --incy describe vectors. Describe a view or a matrix with --shape, "
          "--order and --slice alone; a slice may have a step, as in 0:10:2.");
    }
  }

  // Notes are saved with the results, so they name no more folders than they must.
  void add_note(const std::string& name, const std::string& note) {
    const std::string file = files::ArrayPath(name).file;
    notes_.push_back(shortest_name(file, input_.paths()) + name.substr(file.size()) + ": " + note);
  }

  Contents read(ArrayFile file, files::Element element) {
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

  void read_operands(std::optional<Type> type) {
    ArrayFile x(input_.x_file);
    std::optional<ArrayFile> y;
    if (!input_.y_file.empty() && input_.y_file != input_.x_file) y.emplace(input_.y_file);
    problem_.type = type ? *type : choose_type(x, y ? *y : x, problem_.op);
    const files::Element element = files::element_of(problem_.type);
    x_ = y_ = {input_.x_file, std::make_shared<Contents>(read(std::move(x), element))};
    if (y) y_ = {input_.y_file, std::make_shared<Contents>(read(std::move(*y), element))};
    if (input_.y_file.empty() && operation_.reads_y && !operation_.gives_rows) share_one_file();
    for (const Source* source : {&x_, &y_}) {
      reject_row_numbers(*source);
      reject_column_of_totals(*source);
    }
    reject_a_doubtful_zero();
    if (y && !y_is_a_table()) reject_shifted_pairs(x_, y_);
  }

  Source source_of(const std::string& name, const std::vector<double>& values) const {
    const auto contents = std::make_shared<Contents>();
    const files::Element element = files::element_of(problem_.type);
    contents->shape = {static_cast<Index>(values.size())};
    contents->bytes.resize(values.size() * element.bytes());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (files::store(element.scalar, values[i], &contents->bytes[i * element.bytes()])) continue;
      throw UsageError(fmt::format("{}: {} is too large for {}", name, values[i], element.name()));
    }
    return {name, contents};
  }

  // The one other file is the vector.
  void read_matrix_and_vector(std::optional<Type> type) {
    if (!input_.x_file.empty() && !input_.y_file.empty())
      throw UsageError("--matrix takes one more file, which holds the vector");
    matrix_ = load_pattern(input_, problem_.op);
    const std::string& name = input_.x_file.empty() ? input_.y_file : input_.x_file;
    if (name.empty()) {
      problem_.type = type.value_or(operation_.usual_type);
      std::vector<double> vector(matrix_->pattern->recipe().columns);
      for (std::size_t i = 0; i < vector.size(); ++i)
        vector[i] = Generator{}.value(static_cast<Index>(i), 0);
      y_ = source_of("the vector", vector);
      add_note(input_.matrix, "its vector is generated, from -1 to 1. --x FILE gives yours");
    } else {
      ArrayFile file(name);
      problem_.type = type ? *type : choose_type(file, file, problem_.op);
      y_ = {name,
            std::make_shared<Contents>(read(std::move(file), files::element_of(problem_.type)))};
      reject_row_numbers(y_);
    }
    x_ = source_of(input_.matrix, matrix_->values);
  }

  void reject_column_of_totals(const Source& source) const {
    const std::string& name = source.contents->column_of_totals;
    if (name.empty() || !input_.slices.empty()) return;
    throw UsageError(fmt::format(
        "{}: the column {} seems to be a total of the others. Choose the columns, as in --slice "
        ":,:-1, or pass --slice :,: to use them all.",
        source.name, files::excerpt(name)));
  }

  // A header read as 0 changes the result only where positions count, or the lengths differ.
  void reject_a_doubtful_zero() const {
    const bool is_harmless = !operation_.gives_index && !y_is_a_table();
    for (const auto& [source, other] : {std::pair(&x_, &y_), std::pair(&y_, &x_)}) {
      const Contents& column = *source->contents;
      const bool is_one_longer = !y_is_a_table() && !describes_a_view() && !is_blas_call() &&
                                 other->contents->shape == Shape{column.shape[0] - 1};
      if (!column.doubt_about_first_zero.empty() && (!is_harmless || is_one_longer))
        throw UsageError(source->name + ": " + column.doubt_about_first_zero);
    }
  }

  // They would be added in with the data.
  void reject_row_numbers(const Source& source) const {
    const Contents& table = *source.contents;
    if (!table.counts_its_rows || table.shape.size() != 2 || describes_a_view() || is_blas_call())
      return;
    const std::string& name = table.first_column_name;
    if (name.empty() && (operation_.takes_matrices || !input_.axes.empty()))
      return;  // A bare matrix.
    throw UsageError(fmt::format(
        "{}: its first column{} seems to hold row numbers. Pass --slice :,1: to leave it out, or "
        "--slice :,: to use it.",
        source.name, name.empty() ? "" : ", " + files::excerpt(name) + ","));
  }

  void share_one_file() {
    const Source whole = x_;
    const Shape& shape = whole.contents->shape;
    const bool is_table = shape.size() == 2 && !describes_a_view() && !operation_.takes_matrices &&
                          input_.axes.empty();
    if (is_table && (shape[1] == 2 || (shape[0] == 2 && !whole.contents->has_column_names))) {
      const int dimension = shape[1] == 2 ? 1 : 0;
      x_ = line_of(whole, dimension, 0, size_of(problem_.type));
      y_ = line_of(whole, dimension, 1, size_of(problem_.type));
      add_note(whole.name,
               fmt::format("its two {} are x and y", dimension == 1 ? "columns" : "rows"));
      if (whole.contents->counts_its_rows)
        add_note(whole.name, "x counts its rows. If it is no data, pass --slice :,1:");
    } else if (is_table && shape[1] > 2 && !is_blas_call()) {
      throw UsageError(fmt::format(
          "{}: there are {} columns, so which are x and y? Choose two, as in --slice :,0:1 --slice "
          ":,1:2, or name the file twice for the whole matrix with itself.",
          whole.name, shape[1]));
    } else {
      add_note(whole.name, "it serves as both x and y");
    }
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
      y_ = source_of("the weights", std::vector<double>(x.shape[x.rank - 1], 1));
      notes_.emplace_back("no file holds y, so the weights are 1");
    }
    if (input_.shapes.size() > 1 || input_.slices.size() > 1) return view_of(y_, Side::y);
    const Shape& shape = y_.contents->shape;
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
    const bool y_limits = !y_is_a_table() && y_reach < x_reach;
    const Index most = y_limits ? y_reach : x_reach;
    if ((!input_.n && most == INT64_MAX) || (y_is_a_table() && incy == 0)) {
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
      notes_.push_back(fmt::format("took n = {}, the most that both buffers hold", n));
    }
    make_vector(problem_.x, n, incx);
    if (operation_.reads_y) make_vector(problem_.y, y_is_a_table() ? y_reach : n, incy);
  }

  static void squeeze(Layout& layout) {
    const int longest = std::max_element(layout.shape, layout.shape + layout.rank) - layout.shape;
    if (layout.shape[longest] != layout.size()) return;
    layout = detail::make_layout({layout.shape[longest]}, {layout.strides[longest]});
  }

  // One row of a ragged sum's x is a vector, unless there is only one term for it.
  void read_pattern() {
    Layout& x = problem_.x.layout;
    const auto columns = y_is_a_table() ? std::optional(problem_.y.layout.size()) : std::nullopt;
    LoadedPattern loaded =
        matrix_ ? std::move(*matrix_) : load_pattern(input_, problem_.op, columns);
    if (loaded.index) reject_shifted_pairs(x_, {input_.index_file, loaded.index});
    if (loaded.pattern->rows() == 1 && x_.contents->shape == Shape{1, x.size()} && x.size() > 1) {
      x = detail::make_layout({1, x.size()}, {x.size(), x.strides[0]});
      if (operation_.y_follows_x) problem_.y.layout = x;
    }
    problem_.pattern = loaded.pattern;
    problem_.index.base = loaded.base;
    problem_.index.bits = loaded.bits;
    overrun_ = loaded.overrun;
    overrun_by_base_ = !overrun_.empty();
    for (const auto& [name, note] : loaded.notes) add_note(name, note);
  }

  void reconcile_shapes() {
    Layout& x = problem_.x.layout;
    Layout& y = problem_.y.layout;
    if (!operation_.takes_matrices) {
      if (input_.axes.empty()) squeeze(x);
      if (operation_.reads_y && (input_.axes.empty() || y.size() != x.size())) squeeze(y);
    } else if (operation_.gives_rows) {
      require_last_axis(input_.axes, x);
    } else if (x.rank == 1 && y.rank == 1) {
      throw UsageError(name_of(problem_.op) + " takes matrices. Pass --shape, as in --shape 2x3" +
                       (operation_.y_follows_x ? "." : ",3x2."));
    }
    if (!operation_.accepts_axis || !input_.axes.empty()) operation_.widen_vector(x, y);
    if (input_.n && *input_.n != x.size()) {
      throw UsageError(fmt::format("--n is {}, but the view has {} elements", *input_.n, x.size()));
    }
    if (operation_.y_follows_x && !operation_.gives_rows && format_shape(x) != format_shape(y)) {
      throw UsageError(fmt::format("the sizes differ: x ({}) has {} elements, and y ({}) has {}",
                                   x_.name, format_shape(x), y_.name, format_shape(y)));
    }
  }

  void read_indices() {
    IndexList list = read_index_list(input_.index_file, input_);
    std::vector<Index>& indices = list.values;
    for (const std::string& note : list.contents->notes) add_note(input_.index_file, note);
    reject_shifted_pairs(x_, {input_.index_file, list.contents});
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
  Source x_;
  Source y_;
  std::optional<LoadedPattern> matrix_;
  Problem problem_;
  std::string overrun_;
  bool overrun_by_base_ = false;
  std::vector<std::string> notes_;
};

}  // namespace

std::string Input::matrix_file() const { return generated_matrix(matrix) ? "" : matrix; }

Op implied_op(const Input& input) {
  const bool has_index = !input.index_file.empty() || !input.matrix.empty();
  const bool has_starts = !input.starts_file.empty() || !input.matrix.empty();
  const bool is_ragged = has_starts || !input.outputs.empty() || input.x_file.empty();
  for (const Op op : has_index || has_starts ? all_ops() : std::vector<Op>{}) {
    const Operation& stated = operation(op);
    if (stated.takes_index == has_index && stated.takes_starts == has_starts &&
        stated.is_ragged == is_ragged) {
      return op;
    }
  }
  return kDefaultOp;
}

std::vector<std::string> Input::paths() const {
  std::vector<std::string> paths;
  for (const std::string& file : files()) paths.push_back(files::ArrayPath(file).file);
  return paths;
}

void reject_flags_of_y(const Input& input, Op op) {
  const auto reject = [&](bool given, const char* what) {
    if (given) throw UsageError(name_of(op) + " takes one vector, so it has no use for " + what);
  };
  // The params of such a row hold an incy of 1 and x's offset twice, and must run again as flags.
  reject(!input.y_file.empty() || input.incy.value_or(1) != 1, "y or --incy");
  reject(for_side(input.offsets, Side::x) != for_side(input.offsets, Side::y), "a second --offset");
  reject(input.shapes.size() > 1, "a second --shape");
  reject(input.orders.size() > 1, "a second --order");
  reject(input.slices.size() > 1, "a second --slice");
}

LoadedProblem load_input(const Input& input, Op op, std::optional<Type> type) {
  return Loader(input, input.y_file.empty() ? op : operation(op).with_y.value_or(op)).load(type);
}

Problem load_problem(const Input& input, Op op, std::optional<Type> type) {
  LoadedProblem loaded = load_input(input, op, type);
  if (!loaded.overrun.empty()) throw UsageError(loaded.overrun);
  for (const std::string& note : loaded.notes) fmt::print(stderr, "dotbench: {}\n", note);
  return std::move(loaded.problem);
}

}  // namespace dotbench::bench
