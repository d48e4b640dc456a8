// The user's own files and the flags that describe their layout, turned into a problem.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "inputs/files/contents.hpp"
#include "model/problem.hpp"

namespace dotbench::bench {

// Each list is empty, or holds one entry for both operands, or one for x and one for y.
struct Input {
  std::string x_file;
  std::string y_file;
  std::string index_file;
  std::string starts_file;
  std::string matrix;  // A file, or the name of a generated one.
  std::vector<Index> outputs;
  std::optional<int> base;
  std::optional<int> index_bits;
  std::optional<Index> n;
  std::optional<Index> incx;
  std::optional<Index> incy;
  std::vector<Index> offsets;  // Of the lowest address, which is the pointer that BLAS takes.
  std::vector<Shape> shapes;
  std::vector<Order> orders;
  std::vector<Slice> slices;
  AxisList axes;
  std::optional<Index> ddof;
  std::optional<double> eps;
  files::DecimalMark decimal = files::DecimalMark::detect;

  std::string matrix_file() const;
  bool has_pattern_files() const {
    return !index_file.empty() || !starts_file.empty() || !matrix_file().empty();
  }
  std::vector<std::string> files() const {
    return {matrix_file(), x_file, y_file, index_file, starts_file};
  }
  std::vector<std::string> paths() const;  // The same without the :NAME of an array.
};

// The operation that the files imply, where none is named.
Op implied_op(const Input& input);

// For an operation that has no y. Throws UsageError.
void reject_flags_of_y(const Input& input, Op op);

struct LoadedProblem {
  Problem problem;  // Validated.
  // How the call as described would leave a buffer, or empty. `problem` is then the nearest call
  // that does not: the elements that are inside, or the other index base.
  std::string overrun;
  bool overrun_by_base = false;
  std::vector<std::string> notes;  // How the files were understood.
  // The columns of x's and y's text, where that alone gave a matrix its shape. Otherwise 0.
  std::array<Index, 2> printed_columns = {};
  std::array<files::Origin, 2> origins = {};  // Of x and y.
};

// Without a type: that which the files state, or else the operation's usual one. Both throw
// UsageError; the second does so for an overrun too, and prints the notes.
LoadedProblem load_input(const Input& input, Op op, std::optional<Type> type);
Problem load_problem(const Input& input, Op op, std::optional<Type> type);

}  // namespace dotbench::bench
