// Where the elements of a view lie, and the checks that name the dimension at fault.
#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>

#include "dotbench/core/portability.hpp"

namespace dotbench {

// A shape that does not suit the call, or a view that leaves its buffer.
class LayoutError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

namespace detail {

inline constexpr int kMaxRank = 4;

// Logical order is row-major: the last dimension varies fastest, whatever the strides.
struct Layout {
  int rank = 1;
  Index shape[kMaxRank] = {};
  Index strides[kMaxRank] = {};

  DOTBENCH_HOST_DEVICE Index size() const {
    Index elements = 1;
    for (int d = 0; d < rank; ++d) elements *= shape[d];
    return elements;
  }

  // The distance from the first logical element to the one at `position`.
  DOTBENCH_HOST_DEVICE Index offset_of(Index position) const {
    Index offset = 0;
    // A fixed trip count, so that a kernel keeps the arrays in registers.
    for (int d = kMaxRank - 1; d > 0; --d) {
      if (d >= rank) continue;
      offset += position % shape[d] * strides[d];
      position /= shape[d];
    }
    return offset + position * strides[0];
  }
};

inline std::string dimension_name(int dimension) {
  return "dimension " + std::to_string(dimension);
}

[[noreturn]] inline void refuse_negative_length(int dimension, Index length) {
  throw LayoutError(dimension_name(dimension) + " has the negative length " +
                    std::to_string(length));
}

// From two lists of integers.
template <class List = std::initializer_list<Index>>
Layout make_layout(const List& shape, const List& strides) {
  if (shape.size() < 1 || shape.size() > kMaxRank) {
    throw LayoutError("a view has 1 to 4 dimensions, not " + std::to_string(shape.size()));
  }
  if (strides.size() != shape.size()) {
    throw LayoutError("a view of " + std::to_string(shape.size()) +
                      " dimensions needs as many strides, not " + std::to_string(strides.size()));
  }
  Layout layout;
  layout.rank = static_cast<int>(shape.size());
  Index elements = 1;
  for (int d = 0; d < layout.rank; ++d) {
    layout.shape[d] = shape.begin()[d];
    layout.strides[d] = strides.begin()[d];
    if (layout.shape[d] < 0) refuse_negative_length(d, layout.shape[d]);
    if (layout.shape[d] > INT64_MAX / elements) {
      throw LayoutError(dimension_name(d) + " takes the view past 2^63 elements");
    }
    elements *= larger<Index>(layout.shape[d], 1);
  }
  return layout;
}

inline void require_inside(const Layout& layout, Index offset, Index capacity) {
  if (layout.size() == 0) return;
  const auto buffer = [&] { return "its buffer of " + std::to_string(capacity) + " elements"; };
  if (offset < 0 || offset >= capacity) {
    throw LayoutError("the view starts at element " + std::to_string(offset) + ", outside " +
                      buffer());
  }
  Index room_below = offset;
  Index room_above = capacity - 1 - offset;
  for (int d = 0; d < layout.rank; ++d) {
    const Index steps = layout.shape[d] - 1;
    const Index stride = layout.strides[d];
    if (steps == 0) continue;
    if (stride > room_above / steps || stride < -(room_below / steps)) {
      throw LayoutError(dimension_name(d) + " (length " + std::to_string(layout.shape[d]) +
                        ", stride " + std::to_string(stride) + ") takes the view " +
                        (stride < 0 ? "before the start of " : "past the end of ") + buffer());
    }
    (stride < 0 ? room_below : room_above) -= steps * (stride < 0 ? -stride : stride);
  }
}

inline void require_rank(const char* name, const Layout& layout, int rank) {
  if (layout.rank == rank) return;
  throw LayoutError(std::string(name) + " has " + std::to_string(layout.rank) +
                    " dimensions, and this call needs " + std::to_string(rank));
}

inline void require_same_length(const Layout& x, int x_dimension, const Layout& y, int y_dimension,
                                const char* y_name = "y") {
  if (x.shape[x_dimension] == y.shape[y_dimension]) return;
  throw LayoutError(dimension_name(x_dimension) + " of x has length " +
                    std::to_string(x.shape[x_dimension]) + ", but " + dimension_name(y_dimension) +
                    " of " + y_name + " has length " + std::to_string(y.shape[y_dimension]));
}

inline void require_base(Index base) {
  if (base == 0 || base == 1) return;
  throw LayoutError("the index base is " + std::to_string(base) + ", and must be 0 or 1");
}

// What each operation asks of its operands.
inline void check_dot(const Layout& x, const Layout& y) {
  require_rank("y", y, x.rank);
  for (int d = 0; d < x.rank; ++d) require_same_length(x, d, y, d);
}

inline void check_gather(const Layout& x, const Layout& y, const Layout& index, Index base) {
  require_rank("x", x, 1);
  require_rank("y", y, 1);
  require_rank("the index", index, 1);
  require_same_length(x, 0, index, 0, "the index");
  require_base(base);
}

inline void check_batched(const Layout& x, const Layout& y) {
  require_rank("x", x, 2);
  check_dot(x, y);
}

inline void check_gemm(const Layout& x, const Layout& y) {
  require_rank("x", x, 2);
  require_rank("y", y, 2);
  require_same_length(x, 1, y, 0);
}

inline void require_term_count(Index count) {
  if (count < 0) throw LayoutError("a sum cannot have " + std::to_string(count) + " terms");
}

}  // namespace detail
}  // namespace dotbench
