// A read-only window on memory that the caller owns.
#pragma once

#include <initializer_list>
#include <type_traits>

#include "dotbench/core/layout.hpp"

namespace dotbench {

template <class T>
class View {
  static_assert(!std::is_const_v<T>, "a View is always read-only: write View<float>");

 public:
  // A vector. `first` is its first logical element, so a negative stride walks down from there.
  View(const T* first, Index size, Index stride = 1) : first_(first), layout_{1, {size}, {stride}} {
    if (size < 0) detail::refuse_negative_length(0, size);
  }

  // Up to 4 dimensions, starting at buffer[offset]. Throws LayoutError if any element lies outside
  // the `capacity` elements of the buffer.
  View(const T* buffer, Index capacity, Index offset, std::initializer_list<Index> shape,
       std::initializer_list<Index> strides)
      : View(buffer, detail::make_layout(shape, strides)) {
    detail::require_inside(layout_, offset, capacity);
    if (size() > 0) first_ += offset;
  }

  View(const T* first, const detail::Layout& layout) : first_(first), layout_(layout) {}

  const T* data() const { return first_; }
  Index size() const { return layout_.size(); }
  const detail::Layout& layout() const { return layout_; }

 private:
  const T* first_;
  detail::Layout layout_;
};

namespace detail {

// A one-dimensional view, small enough to hand to a kernel.
template <class T>
struct Vector {
  const T* first;
  Index size;
  Index stride;

  DOTBENCH_HOST_DEVICE const T& operator[](Index i) const { return first[i * stride]; }
};

template <class T>
Vector<T> as_vector(const View<T>& view) {
  require_rank("the view", view.layout(), 1);
  return {view.data(), view.layout().shape[0], view.layout().strides[0]};
}

}  // namespace detail
}  // namespace dotbench
