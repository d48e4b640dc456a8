// An operand, and the shapes, orders and slices that describe where its elements lie.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/call.hpp"

namespace dotbench::bench {

// Far beyond any memory, and small enough that counts of bytes cannot overflow.
inline constexpr Index kMostElements = Index{1} << 56;

// A view of a buffer whose start a device aligns to 256 bytes.
struct Array {
  Layout layout;
  Index offset = 0;    // Of the first logical element.
  Index capacity = 0;  // The buffer's elements.
  // `capacity` elements in host memory, or null where the problem's recipe generates them.
  std::shared_ptr<const void> data;
};

// How far a view reaches below and above its first logical element. Throws LayoutError past 2^56.
struct Reach {
  Index below = 0;
  Index above = 0;
};
Reach reach_of(const Layout& layout);

// Elements that a stride of zero repeats count once.
Index distinct_elements(const Layout& layout);

// Whether two positions may share an address other than through a stride of zero.
bool may_overlap(const Layout& layout);

// A generated operand in the smallest buffer that has `lead` unused elements at its start.
Array generated_array(const Layout& layout, Index lead = 0);
Array generated_vector(Index size, Index stride = 1, Index lead = 0);

// A dense vector of these numbers, complex parts interleaved, each rounded to the type.
Array stored_vector(Type type, const std::vector<double>& parts);

enum class Order : std::uint8_t { row, col };

// One dimension of a slice, half-open. A negative end counts from the back, as in NumPy.
struct Range {
  std::optional<Index> start;
  std::optional<Index> stop;
  Index step = 1;
};

using Shape = std::vector<Index>;
using Slice = std::vector<Range>;

// From a list with one entry for both operands, or one for each.
template <class T>
std::optional<T> for_side(const std::vector<T>& list, Side side) {
  if (list.empty()) return std::nullopt;
  return side == Side::x ? list.front() : list.back();
}

// Where one of them is a vector and the other a matrix, the vector is repeated for each row.
void repeat_for_each_row(Layout& x, Layout& y);

Layout dense_layout(const Shape& shape, Order order);

// Narrows the view and moves its offset. Throws UsageError, which names the dimension.
void apply_slice(const Slice& slice, Array& array);

std::string format_shape(const Layout& layout);  // 2x3

}  // namespace dotbench::bench
