#include "inputs/input_flags.hpp"

#include <fmt/format.h>

#include "inputs/files/array_file.hpp"
#include "model/names.hpp"

namespace dotbench::bench {
namespace {

void need(Op op, bool given, const char* flags, const Property& takes) {
  if (!given || takes(operation(op))) return;
  throw UsageError(
      fmt::format("{} to --op {}, not to {}", flags, listed(ops_with(takes)), name_of(op)));
}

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

void reject_idle_pattern_flags(const Input& input, Op op) {
  need(op, !input.index_file.empty(), "--index belongs", &Operation::takes_index);
  need(op, input.base || input.index_bits, "--base and --index-bits belong",
       &Operation::has_indices);
  need(op, !input.starts_file.empty(), "--starts belongs", &Operation::takes_starts);
  need(op, !input.matrix.empty(), "--matrix belongs", &Operation::takes_sparse_matrix);
  need(op, !input.outputs.empty(), "with files, --outputs belongs",
       [](const Operation& each) { return each.is_ragged && !each.takes_starts; });
  if (input.outputs.size() > 1) throw UsageError("with files, --outputs takes one number");
  if (!input.matrix.empty() && !(input.index_file.empty() && input.starts_file.empty()))
    throw UsageError("--matrix takes the place of --index and --starts. Leave one out.");
}

void reject_idle_flags(const Input& input, Op op) {
  const Operation& stated = operation(op);
  reject_idle_pattern_flags(input, op);
  if (input.x_file.empty() && input.matrix.empty())
    throw UsageError("the file that holds x is missing");
  if (!stated.reads_y) reject_flags_of_y(input, op);
  need(op, !input.axes.empty() && !stated.only_last_axis, "--axis belongs",
       &Operation::accepts_axis);
  need(op, input.eps.has_value(), "--eps belongs", &Operation::takes_eps);
  need(op, input.ddof.has_value(), "--ddof belongs", &Operation::takes_ddof);
  if (stated.y_is_a_table() && input.matrix.empty() &&
      (input.index_file.empty() || input.y_file.empty())) {
    throw UsageError(name_of(op) +
                     (stated.takes_sparse_matrix
                          ? " needs --matrix, or else its values, the vector, --index and "
                            "--starts"
                          : " needs three files: x, y and --index"));
  }
  if (!input.matrix.empty() && (input.describes_a_view() || input.is_blas_call(stated)))
    throw UsageError("with --matrix, the vector is a whole file. Leave out the layout's flags.");
  const bool has_increment = input.incx.value_or(1) != 1 || input.incy.value_or(1) != 1;
  if ((has_increment && input.describes_a_view()) ||
      ((has_increment || input.n) && stated.takes_matrices)) {
    throw UsageError(
        "--n, --incx and --incy describe vectors. Describe a view or a matrix with --shape, "
        "--order and --slice alone; a slice may have a step, as in 0:10:2.");
  }
}

}  // namespace dotbench::bench
