#include "operands.hpp"

#include <algorithm>
#include <cstdlib>

namespace dotbench::python {
namespace {

constexpr int kMostInOneLaunch = 4;  // Dimensions.

std::string shape_text(const dotbench_view& view) {
  nb::list lengths;
  for (int d = 0; d < view.rank; ++d) lengths.append(view.shape[d]);
  return nb::repr(nb::tuple(lengths)).c_str();
}

// Broadcasting can make a shape that no memory holds.
std::int64_t product(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) throw nb::value_error("x and y are too large");
  return result;
}

}  // namespace

Operands::Operands(const Array& x, const Array& y, AxisSet axes) : arrays_{x.view(), y.view()} {
  const int rank = std::max(arrays_[0].rank, arrays_[1].rank);
  Dimension reduced[kRoom];
  int count = 0;
  for (int d = 0; d < rank; ++d) {
    const Dimension dimension = broadcast(arrays_, rank - 1 - d);
    if ((axes >> d & 1U) != 0) {
      reduced[count++] = dimension;
    } else {
      results_ = product(results_, dimension.length);
      append(dimension);
    }
  }

  const bool whole = rank_ == 0;
  if (count > (whole ? kMostInOneLaunch : 1)) count = merge(reduced, count);
  if (count == 0) reduced[count++] = {1, {0, 0}};
  fit_ = count == 1 || rank_ + count <= kMostInOneLaunch;
  if (!whole) axes_ = {rank_, count};
  for (int d = 0; d < count; ++d) append(reduced[d]);
}

Operands::Dimension Operands::broadcast(const dotbench_view (&arrays)[2], int from_last) {
  Dimension dimension{1, {0, 0}};
  for (int side = 0; side < 2; ++side) {
    const int d = arrays[side].rank - 1 - from_last;
    if (d < 0 || arrays[side].shape[d] == 1) continue;
    if (dimension.length != 1 && dimension.length != arrays[side].shape[d]) {
      throw nb::value_error(("x has the shape " + shape_text(arrays[0]) + ", but y has the shape " +
                             shape_text(arrays[1]) + ", and they do not broadcast")
                                .c_str());
    }
    dimension.length = arrays[side].shape[d];
    dimension.strides[side] = arrays[side].strides[d];
  }
  return dimension;
}

// Leaves the same elements, in any order, in the fewest dimensions. Returns how many.
int Operands::merge(Dimension* dimensions, int count) {
  Dimension* const end = dimensions + count;
  if (std::any_of(dimensions, end, [](const Dimension& d) { return d.length == 0; })) {
    dimensions[0] = {0, {0, 0}};
    return 1;
  }
  const auto span = [](const Dimension& d) {
    return std::abs(d.strides[0]) + std::abs(d.strides[1]);
  };
  std::stable_sort(dimensions, end,
                   [&](const Dimension& a, const Dimension& b) { return span(a) > span(b); });
  int merged = 0;
  for (int d = 0; d < count; ++d) {
    Dimension next = dimensions[d];
    if (next.length == 1) continue;
    if (merged > 0 && dimensions[merged - 1].strides[0] == product(next.length, next.strides[0]) &&
        dimensions[merged - 1].strides[1] == product(next.length, next.strides[1])) {
      next.length = product(next.length, dimensions[--merged].length);
    }
    dimensions[merged++] = next;
  }
  return merged;
}

void Operands::append(const Dimension& dimension) {
  shape_[rank_] = dimension.length;
  strides_[0][rank_] = dimension.strides[0];
  strides_[1][rank_] = dimension.strides[1];
  ++rank_;
}

dotbench_view Operands::view(int side) const {
  return {arrays_[side].first, arrays_[side].type, rank_, shape_, strides_[side]};
}

}  // namespace dotbench::python
