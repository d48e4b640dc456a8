// A loader turns any layout into short dense runs, so that one vector loop serves them all.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "dotbench/core/view.hpp"

namespace dotbench::detail::host {

template <class T>
class Loader {
 public:
  // The logical elements from `begin` on: in place if they lie side by side, or else copied to
  // `spare`. One virtual call for thousands of elements costs nothing and saves much compile time.
  virtual const T* load(Index begin, Index count, T* spare) const = 0;
  // Whether load() never needs `spare`.
  virtual bool dense() const { return false; }
  // The elements, if one stride describes them.
  virtual std::optional<Vector<T>> vector() const { return std::nullopt; }

 protected:
  ~Loader() = default;
};

template <class T>
class ViewLoader final : public Loader<T> {
 public:
  // `layout` must outlive the loader.
  ViewLoader(const T* first, const Layout& layout) : first_(first), layout_(layout) {}
  explicit ViewLoader(const View<T>& view) : ViewLoader(view.data(), view.layout()) {}

  const T* load(Index begin, Index count, T* spare) const override {
    if (dense()) return first_ + begin;
    const Index length = layout_.shape[layout_.rank - 1];
    const Index stride = layout_.strides[layout_.rank - 1];
    Index column = layout_.rank == 1 ? begin : begin % length;
    for (Index done = 0; done < count; column = 0) {
      const T* from = first_ + layout_.offset_of(begin + done);
      const Index run = smaller(count - done, length - column);
      if (stride == 1 && run == count) return from;
      for (Index i = 0; i < run; ++i) spare[done + i] = from[i * stride];
      done += run;
    }
    return spare;
  }

  bool dense() const override { return layout_.rank == 1 && layout_.strides[0] == 1; }

  std::optional<Vector<T>> vector() const override {
    if (layout_.rank != 1) return std::nullopt;
    return Vector<T>{first_, layout_.shape[0], layout_.strides[0]};
  }

 private:
  const T* first_;
  const Layout& layout_;
};

// y[index[i] - base]. An index out of range is noted and never followed.
template <class T, class Integer>
class GatherLoader final : public Loader<T> {
 public:
  GatherLoader(const View<T>& y, const View<Integer>& index, Index base)
      : y_(as_vector(y)), index_(as_vector(index)), base_(base) {}

  const T* load(Index begin, Index count, T* spare) const override {
    for (Index i = 0; i < count; ++i) {
      const Index index = index_[begin + i];
      if (in_range(index)) {
        spare[i] = y_[index - base_];
      } else {
        spare[i] = T{};
        out_of_range_ = true;
      }
    }
    return spare;
  }

  // Threads cannot throw, so the first bad index is looked up after they have finished.
  void throw_if_out_of_range() const {
    for (Index i = 0; out_of_range_ && i < index_.size; ++i) {
      if (in_range(index_[i])) continue;
      throw LayoutError("index[" + std::to_string(i) + "] is " + std::to_string(index_[i]) +
                        ", outside the " + std::to_string(y_.size) + " elements of y with base " +
                        std::to_string(base_));
    }
  }

 private:
  bool in_range(Index index) const { return index >= base_ && index - base_ < y_.size; }

  Vector<T> y_;
  Vector<Integer> index_;
  Index base_;
  mutable std::atomic<bool> out_of_range_{false};
};

}  // namespace dotbench::detail::host
