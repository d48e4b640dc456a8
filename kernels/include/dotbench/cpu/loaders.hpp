// A loader turns any layout into short dense runs, so that one vector loop serves them all.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "dotbench/core/view.hpp"
#include "dotbench/cpu/copy.hpp"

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
    return dense() ? first_ + begin : load_runs(begin, count, spare);
  }

  bool dense() const override { return layout_.rank == 1 && layout_.strides[0] == 1; }

  std::optional<Vector<T>> vector() const override {
    if (layout_.rank != 1) return std::nullopt;
    return Vector<T>{first_, layout_.shape[0], layout_.strides[0]};
  }

 private:
  // A run is the elements along the last dimension.
  [[gnu::noinline]] const T* load_runs(Index begin, Index count, T* spare) const {
    const int last = layout_.rank - 1;
    const Index length = layout_.shape[last];
    const Index stride = layout_.strides[last];
    // So many runs follow each other at equal steps, with no division to find them.
    const Index neighbours = last == 0 ? 1 : layout_.shape[last - 1];
    const Index step = last == 0 ? 0 : layout_.strides[last - 1];
    for (Index done = 0; done < count;) {
      Index column = (begin + done) % length;
      Index start = layout_.offset_of(begin + done - column);
      for (Index run = (begin + done) / length % neighbours; run < neighbours && done < count;
           ++run, start += step, column = 0) {
        const T* from = first_ + start + column * stride;
        const Index size = smaller(count - done, length - column);
        if (stride == 1 && size == count) return from;
        if (stride == 1 && size == length && length < kFewestInVectors) {
          const Index runs = smaller(neighbours - run, (count - done) / length);
          copy_short_runs(from, length, step, runs, spare + done);
          done += runs * length;
          break;
        }
        copy_strided(from, stride, size, spare + done);
        done += size;
      }
    }
    return spare;
  }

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
