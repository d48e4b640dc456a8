// The last launch of a call. After a fault it makes every result NaN. Otherwise it redoes the
// declined results in fixed point: each by a block, or if there are many, the short ones by a
// thread each.
#pragma once

#include "dotbench/gpu/fixed_point.cuh"
#include "dotbench/ragged/chain.cuh"

namespace dotbench::detail::ragged {

// Returns whether there was a fault.
template <class Real>
__device__ bool spoil_after_fault(Real* results, Index count, const Status& status) {
  if (status.progress->faulty == 0) return false;
  for (Index i = grid_rank(); i < count; i += grid_size()) results[i] = not_a_number<Real>();
  return true;
}

template <class Real>
__global__ void spoil_kernel(Real* results, Index count, Status status) {
  wait_for_earlier_kernels();
  spoil_after_fault(results, count, status);
}

// The terms of one result, as a source for BlockFixedPoint.
template <class T>
struct ResultTerms {
  using Element = Result<T>;

  const RowTerms<T>& terms;
  Index column;
  Index begin;
  Index end;

  __device__ ResultTerms(const SegmentSums<T>& job, Index result) : terms(job.terms) {
    const Index output = terms.width == 1 ? result : result / terms.width;
    column = result - output * terms.width;
    begin = job.segments.begins[output];
    end = job.segments.ends[output];
  }

  template <int, class Add>
  __device__ void for_each(const ThreadSlice& slice, Add&& add) const {
    constexpr int kInFlight = 4;
    for (Index first = begin + slice.rank(); first < end; first += kInFlight * slice.team()) {
      Term<Element> loaded[kInFlight];
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) {
        const Index k = smaller(first + u * slice.team(), end - 1);
        const Index row = terms.has_picks() ? terms.picks[k] : k;
        loaded[u].x = widen(*terms.x.at(row, column));
        loaded[u].y = terms.has_y ? widen(*terms.y.at(terms.picks_y ? row : k, column)) : 1;
      }
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) {
        if (first + u * slice.team() < end) add(loaded[u]);
      }
    }
  }
};

template <class Real>
union RedoStorage {
  // An odd number of words apart, which spreads the threads over the banks.
  struct Padded {
    ExactSum<Real> sum;
    std::int64_t padding[ExactSum<Real>::kWords % 2 + 1];
  };
  static constexpr int kOwners = (40 << 10) / sizeof(Padded) / kWarpSize * kWarpSize;
  static_assert(kOwners > 0 && kOwners <= kBlockThreads);

  Padded of_thread[kOwners];
  BlockFixedPoint<Real> of_block;
};

template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    redo_kernel(SegmentSums<T> job, Result<T>* results, Status status) {
  using Real = Result<T>;
  constexpr int kOwners = RedoStorage<Real>::kOwners;
  constexpr Index kLongestAlone = 256;
  __shared__ RedoStorage<Real> storage;
  __shared__ Index long_results[kBlockThreads];
  __shared__ int long_count;
  wait_for_earlier_kernels();
  const Index count = job.segments.size() * job.terms.width;
  if (spoil_after_fault(results, count, status) || status.progress->declined == 0) return;

  Word redone = 0;
  const auto redo_by_block = [&](Index i) {
    storage.of_block.accumulate(ResultTerms<T>(job, i), 0,
                                {static_cast<int>(threadIdx.x), kBlockThreads, 0, 1, 1});
    if (threadIdx.x != 0) return;
    results[i] = FixedPoint<Real>::round_in_place(storage.of_block.sum.words);
    ++redone;
  };
  if (const Word listed = status.progress->declined; listed <= kMostListed) {
    for (Word l = blockIdx.x; l < listed; l += gridDim.x) redo_by_block(status.declined[l]);
    if (grid_rank() == 0) atomicAdd(&status.report->fallbacks, listed);
    return;
  }

  // The two loops agree on which results are long, and each writes only its own.
  for (Index i = Index{blockIdx.x} * kOwners + threadIdx.x; threadIdx.x < kOwners && i < count;
       i += Index{gridDim.x} * kOwners) {
    if (!is_declined(results[i])) continue;
    const ResultTerms<T> source(job, i);
    if (source.end - source.begin > kLongestAlone) continue;
    ExactSum<Real>& sum = storage.of_thread[threadIdx.x].sum;
    for (std::int64_t& word : sum.words) word = 0;
    source.template for_each<1>({0, 1, 0, 1, 1},
                                [&](const auto& term) { sum.add(term.x, term.y); });
    results[i] = FixedPoint<Real>::round_in_place(sum.words);
    ++redone;
  }

  // Long results are often neighbours, so neighbours go to different blocks.
  for (Index first = blockIdx.x; first < count; first += grid_size()) {
    __syncthreads();
    if (threadIdx.x == 0) long_count = 0;
    __syncthreads();
    const Index i = first + Index{threadIdx.x} * gridDim.x;
    if (i < count && is_declined(results[i])) {
      const ResultTerms<T> source(job, i);
      if (source.end - source.begin > kLongestAlone) long_results[atomicAdd(&long_count, 1)] = i;
    }
    __syncthreads();
    for (int l = 0; l < long_count; ++l) redo_by_block(long_results[l]);
  }
  if (redone != 0) atomicAdd(&status.report->fallbacks, redone);
}

template <class T>
void finish(Chain& chain, const SegmentSums<T>& job, bool exact, Result<T>* results) {
  const Index count = job.segments.size() * job.terms.width;
  if (exact) {
    chain.launch(redo_kernel<T>, chain.shape_for(count * kBlockThreads, 5), job, results,
                 chain.status());
  } else {
    chain.launch(spoil_kernel<Result<T>>, chain.shape_for(count, 1), results, count,
                 chain.status());
  }
}

}  // namespace dotbench::detail::ragged
