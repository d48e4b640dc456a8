// x and y as the C interface takes them: of one shape, and with the axes to reduce last.
#pragma once

#include "array.hpp"
#include "c/for_python.hpp"

namespace dotbench::python {

// Bit d stands for dimension d.
using AxisSet = std::uint64_t;
inline constexpr AxisSet kEveryAxis = ~AxisSet{0};

class Operands {
 public:
  // Broadcasts the two by NumPy's rules, or raises ValueError. For one operand, pass it twice.
  Operands(const Array& x, const Array& y, AxisSet axes);

  // False if no strides can walk the reduced axes, so that the caller must copy the arrays.
  bool fit() const { return fit_; }
  dotbench_view x() const { return view(0); }
  dotbench_view y() const { return view(1); }
  c::Axes axes() const { return axes_; }
  std::int64_t results() const { return results_; }

 private:
  struct Dimension {
    std::int64_t length;
    std::int64_t strides[2];
  };
  static constexpr int kRoom = Array::kMostDimensions + 1;

  static Dimension broadcast(const dotbench_view (&arrays)[2], int from_last);
  static int merge(Dimension* dimensions, int count);
  void append(const Dimension& dimension);
  dotbench_view view(int side) const;

  dotbench_view arrays_[2];
  int rank_ = 0;
  c::Axes axes_{DOTBENCH_ALL_AXES};
  bool fit_ = true;
  std::int64_t results_ = 1;
  std::int64_t shape_[kRoom];
  std::int64_t strides_[2][kRoom];
};

}  // namespace dotbench::python
