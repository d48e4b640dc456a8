// The user's own files and the flags that describe their layout, turned into a problem.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cases/files/contents.hpp"
#include "cases/problem.hpp"

namespace dotbench::bench {

enum class Order : std::uint8_t { row, col };

// One dimension of a slice, half-open. A negative end counts from the back, as in NumPy.
struct Range {
  std::optional<Index> start;
  std::optional<Index> stop;
  Index step = 1;
};

using Shape = std::vector<Index>;
using Slice = std::vector<Range>;

// Each list is empty, or holds one entry for both operands, or one for x and one for y.
struct Input {
  std::string x_file;
  std::string y_file;
  std::string index_file;
  std::optional<int> base;
  std::optional<int> index_bits;
  std::optional<Index> n;
  std::optional<Index> incx;
  std::optional<Index> incy;
  std::vector<Index> offsets;  // Of the lowest address, which is the pointer that BLAS takes.
  std::vector<Shape> shapes;
  std::vector<Order> orders;
  std::vector<Slice> slices;
  files::DecimalMark decimal = files::DecimalMark::detect;
};

template <class T>
std::optional<T> for_side(const std::vector<T>& list, Side side) {
  if (list.empty()) return std::nullopt;
  return side == Side::x ? list.front() : list.back();
}

Layout dense_layout(const Shape& shape, Order order);

// Narrows the view and moves its offset. Throws UsageError, which names the dimension.
void apply_slice(const Slice& slice, Array& array);

std::string format_shape(const Layout& layout);  // 2x3

struct LoadedProblem {
  Problem problem;  // Validated.
  // How the call as described would leave a buffer, or empty. `problem` is then the nearest call
  // that does not: the elements that are inside, or the other index base.
  std::string overrun;
  bool overrun_by_base = false;
  std::vector<std::string> notes;  // How the files were understood.
};

// Without a type: that of the .npy files, or else f64 (c128 for dotc). Neither function starts
// OpenMP. Both throw UsageError; the second does so for an overrun too, and prints the notes.
LoadedProblem load_input(const Input& input, Op op, std::optional<Type> type);
Problem load_problem(const Input& input, Op op, std::optional<Type> type);

}  // namespace dotbench::bench
