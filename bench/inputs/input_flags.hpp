// The flags that name the user's own files and describe their layout.
#pragma once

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
  bool describes_a_view() const { return !shapes.empty() || !slices.empty(); }
  bool is_blas_call(const Operation& op) const {
    return (n || incx || incy || !offsets.empty()) && !describes_a_view() && !op.takes_matrices;
  }
  std::vector<std::string> files() const {
    return {matrix_file(), x_file, y_file, index_file, starts_file};
  }
  std::vector<std::string> paths() const;  // The same without the :NAME of an array.
};

// The operation that the files imply, where none is named.
Op implied_op(const Input& input);

// A flag that changed nothing would let the user believe in a call that was never judged. These
// throw UsageError: the first for all that describes files, and the others for a part of that.
void reject_idle_flags(const Input& input, Op op);
void reject_idle_pattern_flags(const Input& input, Op op);
void reject_flags_of_y(const Input& input, Op op);  // If the operation has none.

}  // namespace dotbench::bench
