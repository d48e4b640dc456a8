// Scatters, segmented sums and sparse products on the GPU, over float, double, Half and BFloat16.
//
// x is a vector, or a matrix whose rows are the terms. The results are then dense rows too, and
// share no memory with an input. Each call is a few launches on `stream`: it allocates nothing,
// does not make the host wait, and can be captured in a graph. An index out of range, or starts
// that are not sorted, make every result NaN, and Workspace::check() names the position.
#pragma once

#include <memory>

#include "dotbench/ragged/enqueue.cuh"

namespace dotbench::gpu {

// Made once, on the current device, and reused. It serves one call at a time, of up to this size.
class Workspace {
 public:
  Workspace(Index terms, Index outputs, Index width = 1)
      : bytes_(bytes_for(terms, outputs, width)) {
    void* memory = nullptr;
    DOTBENCH_CUDA(cudaMalloc(&memory, bytes_));
    memory_.reset(memory);
  }

  // What it allocates, besides a Scratch.
  static Index bytes_for(Index terms, Index outputs, Index width = 1) {
    return detail::ragged::scatter_bytes(terms, outputs, width);
  }

  // As Scratch::check(). Returns how many results needed the fixed-point pass.
  Index check(cudaStream_t stream) { return scratch_.check(stream); }

  // For the calls below.
  template <class Sums, class Real>
  void run(const Sums& sums, bool exact, Real* results, cudaStream_t stream) {
    detail::ragged::enqueue(sums, exact, results, {scratch_, memory_.get(), bytes_, stream});
  }

 private:
  Index bytes_;
  Scratch scratch_;
  std::unique_ptr<void, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
};

// Adds x[i], or x[i] * y[i], to results[index[i] - base], from zero. This call alone does not
// repeat its bits.
template <class T, class I>
void scatter_add(const View<T>& x, const View<I>& index, Index base, Result<T>* results,
                 Index outputs, Workspace& workspace, cudaStream_t stream) {
  workspace.run(detail::ragged::scatter_of<T>(x, nullptr, index, base, outputs), false, results,
                stream);
}
template <class T, class I>
void scatter_add(const View<T>& x, const View<T>& y, const View<I>& index, Index base,
                 Result<T>* results, Index outputs, Workspace& workspace, cudaStream_t stream) {
  workspace.run(detail::ragged::scatter_of<T>(x, &y, index, base, outputs), false, results, stream);
}

// Result j is the sum, or the dot, of the terms from starts[j] - base up to starts[j + 1] - base.
template <class T, class I>
void segment_sum(const View<T>& x, const View<I>& starts, Index base, Result<T>* results,
                 Workspace& workspace, cudaStream_t stream) {
  workspace.run(detail::ragged::segments_of<T>(x, nullptr, starts, base), false, results, stream);
}
template <class T, class I>
void segment_sum(const View<T>& x, const View<T>& y, const View<I>& starts, Index base,
                 Result<T>* results, Workspace& workspace, cudaStream_t stream) {
  workspace.run(detail::ragged::segments_of<T>(x, &y, starts, base), false, results, stream);
}

// The sparse matrix times x.
template <class T, class I>
void spmv(const CsrMatrix<T, I>& matrix, const View<T>& x, Result<T>* results, Workspace& workspace,
          cudaStream_t stream) {
  workspace.run(detail::ragged::product_of(matrix, x), false, results, stream);
}

// The same three, with each result the exact sum rounded once. Their bits do not depend on the
// order of the terms, or on the device.
template <class T, class I>
void exact_scatter_add(const View<T>& x, const View<I>& index, Index base, Result<T>* results,
                       Index outputs, Workspace& workspace, cudaStream_t stream) {
  workspace.run(detail::ragged::scatter_of<T>(x, nullptr, index, base, outputs), true, results,
                stream);
}
template <class T, class I>
void exact_scatter_add(const View<T>& x, const View<T>& y, const View<I>& index, Index base,
                       Result<T>* results, Index outputs, Workspace& workspace,
                       cudaStream_t stream) {
  workspace.run(detail::ragged::scatter_of<T>(x, &y, index, base, outputs), true, results, stream);
}

template <class T, class I>
void exact_segment_sum(const View<T>& x, const View<I>& starts, Index base, Result<T>* results,
                       Workspace& workspace, cudaStream_t stream) {
  workspace.run(detail::ragged::segments_of<T>(x, nullptr, starts, base), true, results, stream);
}
template <class T, class I>
void exact_segment_sum(const View<T>& x, const View<T>& y, const View<I>& starts, Index base,
                       Result<T>* results, Workspace& workspace, cudaStream_t stream) {
  workspace.run(detail::ragged::segments_of<T>(x, &y, starts, base), true, results, stream);
}

template <class T, class I>
void exact_spmv(const CsrMatrix<T, I>& matrix, const View<T>& x, Result<T>* results,
                Workspace& workspace, cudaStream_t stream) {
  workspace.run(detail::ragged::product_of(matrix, x), true, results, stream);
}

}  // namespace dotbench::gpu
