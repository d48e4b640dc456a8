// The dimensions that an operation reduces, where that is not all of them.
#pragma once

#include <string>
#include <vector>

#include "model/operation.hpp"

namespace dotbench::bench {

struct Call;

// As the user lists them: a negative one counts from the last.
using AxisList = std::vector<int>;

struct Axes {
  Axes() = default;
  Axes(int axis) : bits(1U << axis) {}
  // Several that leave no dimension are no axes at all. Throws UsageError.
  Axes(const AxisList& list, const Layout& layout);

  explicit operator bool() const { return bits != 0; }
  bool operator==(Axes other) const { return bits == other.bits; }
  bool has(int dimension) const { return (bits >> dimension & 1U) != 0; }
  bool are_several() const { return (bits & (bits - 1)) != 0; }
  int last() const { return detail::log2_of(static_cast<int>(bits)); }
  std::string text() const;  // 0,1,3

  // Outputs and their terms both count in the order of the dimensions.
  Extent extent_in(const Layout& layout) const;
  Index position_in(const Layout& layout, Index output, Index k) const;

  unsigned bits = 0;
};

// Throws LayoutError.
void check_axes(Axes axes, const Layout& layout);

// Gives the operands the dimensions that the operation needs for those axes. Throws UsageError.
void fit_operands(const Operation& op, const AxisList& list, Layout& x, Layout& y);

// Gives the call those axes, in the form that the most variants take: neighbouring dimensions are
// joined where their strides allow it, and the rows of a matrix get their own operation.
void set_axes(Axes axes, Call& call);

}  // namespace dotbench::bench
