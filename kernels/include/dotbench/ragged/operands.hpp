// What a scatter, a segmented sum and a sparse product add up, in one form for all three.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "dotbench/core/numbers.hpp"
#include "dotbench/core/view.hpp"
#include "dotbench/ragged/fault.hpp"

namespace dotbench {

// Row j holds values[k] in column columns[k] - base, for k from starts[j] - base up to
// starts[j + 1] - base. Columns may repeat, and come in any order.
template <class T, class I>
struct CsrMatrix {
  View<T> values;
  View<I> columns;
  View<I> starts;
  Index base = 0;
};
template <class T, class I>
CsrMatrix(View<T>, View<I>, View<I>, Index = 0) -> CsrMatrix<T, I>;

namespace detail::ragged {

DOTBENCH_HOST_DEVICE inline Index less_base(Index index, int base) {
  return static_cast<Index>(static_cast<std::uint64_t>(index) - base);
}

// Integers of either width, less their base. As a template parameter, the width would
// double the kernels.
struct Indices {
  const void* first = nullptr;
  Index size = 0;
  Index stride = 1;
  int base = 0;
  bool wide = false;

  DOTBENCH_HOST_DEVICE Index operator[](Index i) const {
    const Index value = wide ? static_cast<const std::int64_t*>(first)[i * stride]
                             : static_cast<const std::int32_t*>(first)[i * stride];
    return less_base(value, base);
  }
};

DOTBENCH_HOST_DEVICE inline bool is_below(Index index, Index limit) {
  return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(limit);
}

template <class T>
struct Matrix {
  const T* first = nullptr;
  Index rows = 0;
  Index row_stride = 0;
  Index column_stride = 0;

  DOTBENCH_HOST_DEVICE const T* at(Index row, Index column) const {
    return first + row * row_stride + column * column_stride;
  }
};

// Term k is a row of `width` numbers: row k of x, times row k of y if there is one.
template <class T>
struct RowTerms {
  Matrix<T> x;
  Matrix<T> y;
  Index count = 0;
  Index width = 1;
  bool has_y = false;
  // If there are any, term k takes row picks[k] of x, and of y too if `picks_y`.
  Indices picks;
  bool picks_y = false;

  DOTBENCH_HOST_DEVICE bool has_picks() const { return picks.first != nullptr; }
};

// Output j has the terms from begins[j] up to ends[j].
struct Segments {
  Indices begins;
  Indices ends;

  DOTBENCH_HOST_DEVICE Index size() const { return begins.size; }
};

DOTBENCH_HOST_DEVICE inline bool can_follow(Index begin, Index end, Index terms) {
  return !is_below(end, begin) && !is_below(terms, end);
}

// Why segment j cannot be followed among `terms` terms.
DOTBENCH_HOST_DEVICE inline RaggedFault fault_of_segment(Index j, Index begin, Index end,
                                                         Index terms) {
  if (is_below(terms, begin)) return {RaggedFault::kStartOutside, j};
  return {is_below(terms, end) ? RaggedFault::kStartOutside : RaggedFault::kStartUnsorted, j + 1};
}

template <class T>
struct Scatter {
  RowTerms<T> terms;
  Indices index;
  Index outputs;
};

template <class T>
struct SegmentSums {
  RowTerms<T> terms;
  Segments segments;
};

// The same terms in another order, in which each output's lie together.
template <class T>
SegmentSums<T> grouped(const Scatter<T>& scatter, const Indices& order, const Segments& segments) {
  SegmentSums<T> sums{scatter.terms, segments};
  sums.terms.picks = order;
  sums.terms.picks_y = true;
  return sums;
}

template <class I>
Indices indices_of(const char* name, const View<I>& view, Index base) {
  static_assert(std::is_integral_v<I> && std::is_signed_v<I> && sizeof(I) >= 4,
                "indices are signed integers of 32 or 64 bits");
  require_rank(name, view.layout(), 1);
  require_base(base);
  return {view.data(), view.size(), view.layout().strides[0], static_cast<int>(base),
          sizeof(I) == 8};
}

template <class T>
Matrix<T> matrix_of(const View<T>& view) {
  const Layout& layout = view.layout();
  return {view.data(), layout.shape[0], layout.strides[0],
          layout.rank == 2 ? layout.strides[1] : 0};
}

template <class T>
RowTerms<T> terms_of(const View<T>& x, const View<T>* y) {
  static_assert(!kIsComplex<T>, "add complex numbers as rows of two real ones");
  const Layout& layout = x.layout();
  if (layout.rank > 2) {
    throw LayoutError("x has " + std::to_string(layout.rank) +
                      " dimensions, and this call needs a vector or a matrix");
  }
  RowTerms<T> terms;
  terms.x = matrix_of(x);
  terms.count = layout.shape[0];
  terms.width = layout.rank == 2 ? layout.shape[1] : 1;
  if (y != nullptr) {
    check_dot(layout, y->layout());
    terms.y = matrix_of(*y);
    terms.has_y = true;
  }
  return terms;
}

// Leaves room for sizes in bytes.
inline void require_result_count(Index outputs, Index width) {
  if (outputs >= 0 && outputs <= (Index{1} << 54) / larger<Index>(width, 1)) return;
  throw LayoutError("a call cannot have " + std::to_string(outputs) + " outputs");
}

template <class T>
Scatter<T> scatter_of(const View<T>& x, const View<T>* y, const Indices& index, Index outputs) {
  const RowTerms<T> terms = terms_of(x, y);
  if (index.size != terms.count) {
    throw LayoutError("dimension 0 of x has length " + std::to_string(terms.count) +
                      ", but the index has length " + std::to_string(index.size));
  }
  require_result_count(outputs, terms.width);
  return {terms, index, outputs};
}

template <class T>
SegmentSums<T> segments_of(const View<T>& x, const View<T>* y, const Indices& starts) {
  if (starts.size == 0) {
    throw LayoutError("there are no starts. Give one for each output, and then the last one's end");
  }
  SegmentSums<T> sums{terms_of(x, y), {starts, starts}};
  require_result_count(starts.size - 1, sums.terms.width);
  sums.segments.begins.size = sums.segments.ends.size = starts.size - 1;
  if (starts.size > 1) {
    sums.segments.ends.first =
        static_cast<const char*>(starts.first) + starts.stride * (starts.wide ? 8 : 4);
  }
  return sums;
}

template <class T>
SegmentSums<T> product_of(const View<T>& values, const Indices& columns, const Indices& starts,
                          const View<T>& x) {
  require_rank("the matrix's list of values", values.layout(), 1);
  if (columns.size != values.size()) {
    throw LayoutError("the matrix has " + std::to_string(values.size()) + " values, but " +
                      std::to_string(columns.size) + " column numbers");
  }
  SegmentSums<T> sums = segments_of<T>(x, nullptr, starts);
  sums.terms.y = matrix_of(values);
  sums.terms.has_y = true;
  sums.terms.count = values.size();
  sums.terms.picks = columns;
  return sums;
}

// The public calls' arguments, checked.
template <class T, class I>
Scatter<T> scatter_of(const View<T>& x, const View<T>* y, const View<I>& index, Index base,
                      Index outputs) {
  return scatter_of(x, y, indices_of("the index", index, base), outputs);
}

template <class T, class I>
SegmentSums<T> segments_of(const View<T>& x, const View<T>* y, const View<I>& starts, Index base) {
  return segments_of(x, y, indices_of("the list of starts", starts, base));
}

template <class T, class I>
SegmentSums<T> product_of(const CsrMatrix<T, I>& matrix, const View<T>& x) {
  return product_of(matrix.values, indices_of("the list of columns", matrix.columns, matrix.base),
                    indices_of("the list of starts", matrix.starts, matrix.base), x);
}

}  // namespace detail::ragged
}  // namespace dotbench
