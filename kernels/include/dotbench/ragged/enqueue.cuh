// The launches of a scatter, and of a segmented sum or sparse product.
#pragma once

#include "dotbench/ragged/atomic.cuh"
#include "dotbench/ragged/group.cuh"
#include "dotbench/ragged/redo.cuh"
#include "dotbench/ragged/segments.cuh"

namespace dotbench::detail::ragged {

template <class T>
void add_and_finish(Chain& chain, const SegmentSums<T>& job, bool exact, Result<T>* results) {
  if (exact) {
    add_segments<MeasuredSum<Result<T>>>(chain, job, results);
  } else {
    add_segments<PlainSum<Result<T>>>(chain, job, results);
  }
  finish(chain, job, exact, results);
}

template <class T>
void enqueue(const SegmentSums<T>& job, bool exact, Result<T>* results, const Queue& queue) {
  if (job.segments.size() == 0 || job.terms.width == 0) return;  // There are no results.
  Chain chain(queue, workspace_bytes(job));
  chain.begin();
  add_and_finish(chain, job, exact, results);
}

template <class T>
void enqueue(const Scatter<T>& scatter, bool exact, Result<T>* results, const Queue& queue) {
  using Real = Result<T>;
  const Index terms = scatter.terms.count, width = scatter.terms.width, outputs = scatter.outputs;
  const Index count = outputs * width;
  if (terms > INT32_MAX) {
    throw LayoutError("a scatter on the GPU has fewer than 2^31 terms, not " +
                      std::to_string(terms));
  }
  if (width == 0) return;
  Chain chain(queue, workspace_bytes(scatter));
  const Groups groups(chain, terms, outputs);

  if (width > (exact ? kWidestAtomicRow : kWarpSize)) {
    chain.begin(groups.ends, outputs * sizeof(int));
    group(chain, AllOutputs{}, scatter.index, outputs, groups);
    return add_and_finish(chain, groups.of(scatter), exact, results);
  }
  if (exact) {
    constexpr int kWords = MeasuredSum<Real>::kWords;
    double* const words = chain.take<double>(count * (kWords + 1));
    const MeasuredCells<Real> cells{words, words + count * kWords};
    chain.begin(words, count * sizeof(MeasuredSum<Real>));
    add_atomically(chain, scatter, cells);
    chain.launch(round_kernel<Real>, chain.shape_for(count, 8), cells, count, width, results,
                 groups.ends, chain.status());
    group(chain, DeclinedOutputs<Real>{results, width}, scatter.index, outputs, groups);
  } else {
    chain.begin(results, count * sizeof(Real));
    add_atomically(chain, scatter, PlainCells<Real>{results});
  }
  finish(chain, groups.of(scatter), exact, results);
}

}  // namespace dotbench::detail::ragged
