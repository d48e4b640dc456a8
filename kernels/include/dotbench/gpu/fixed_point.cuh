// The slow pass of the correctly rounded dot: every product goes, whole, into a fixed-point number
// in shared memory. Threads are spread over several columns of 16-bit digits in 32-bit words, so a
// warp's atomics hardly meet, and the speed does not depend on the data.
#pragma once

#include "dotbench/core/accumulators.hpp"
#include "dotbench/core/exact_sum.hpp"
#include "dotbench/core/mean.hpp"
#include "dotbench/core/norms.hpp"
#include "dotbench/core/sources.hpp"
#include "dotbench/gpu/mailbox.cuh"

namespace dotbench::detail {

// Lives in shared memory. The whole block calls each function.
template <class Real>
class BlockFixedPoint {
  using Fixed = FixedPoint<Real>;
  static constexpr int kBits = 16;
  static constexpr int kRows = 2 * (Fixed::kDigits - 1);
  // One for each lane would take 34 KiB for doubles, and leave room for few blocks on most cards.
  static constexpr int kColumns = Format<Real>::kDouble ? kWarpSize / 2 : kWarpSize;
  // Up to 64 threads share a column, and then add less than 2^31 to a word between two carries.
  static constexpr int kAddsBetweenCarries = 500;

 public:
  // Leaves in `sum` this block's share of one part (0 real, 1 imaginary) of the source's products.
  template <class Source>
  __device__ void accumulate(const Source& source, int part, const ThreadSlice& slice) {
    __syncthreads();
    for (int i = threadIdx.x; i < kRows * kColumns; i += blockDim.x) (&columns_[0][0])[i] = 0;
    for (int w = threadIdx.x; w < Fixed::kWords; w += blockDim.x) sum.words[w] = 0;
    __syncthreads();
    int adds = 0;
    source.template for_each<1>(slice, [&](const auto& term) {
      for_real_products(term.x, term.y, part, [&](Real a, Real b) { add(a, b); });
      adds += kParts<typename Source::Element>;
      if (adds >= kAddsBetweenCarries) {
        carry_column();
        adds = 0;
      }
    });
    __syncthreads();
    add_up_columns();
    __syncthreads();
  }

  // Adds `sum` to the total of `blocks` blocks. The last to do so gets that total in `sum`, and
  // true.
  __device__ bool merge_blocks(Word* total, unsigned* arrivals, int blocks) {
    for (int w = threadIdx.x; w < Fixed::kWords; w += blockDim.x) {
      if (sum.words[w] != 0) atomicAdd(&total[w], static_cast<Word>(sum.words[w]));
    }
    if (!arrives_last(arrivals, blocks)) return false;
    for (int w = threadIdx.x; w < Fixed::kWords; w += blockDim.x) {
      sum.words[w] = static_cast<std::int64_t>(atomicExch(&total[w], Word{0}));
    }
    __syncthreads();
    return true;
  }

  ExactSum<Real> sum;

 private:
  __device__ void add(Real a, Real b) {
    const ExactProduct<Real> product(a, b);
    if (product.finite()) {
      product.template for_each_digit<kBits, int>(
          [&](int row, int digit) { atomicAdd(&columns_[row][threadIdx.x % kColumns], digit); });
    } else {
      // Only whether a count is zero matters, and a vector of NaN would queue at a real counter.
      atomicExch(reinterpret_cast<unsigned*>(&sum.words[Fixed::kSpecials + product.special()]), 1U);
    }
  }

  // Keeps the column's value at every step, so other warps may go on adding.
  __device__ void carry_column() {
    const int column = threadIdx.x % kColumns;
    int carried = 0;
#pragma unroll 1
    for (int row = 0; row < kRows - 1; ++row) {
      carried += atomicExch(&columns_[row][column], 0);
      atomicAdd(&columns_[row][column], carried & 0xffff);
      carried >>= kBits;
    }
    atomicAdd(&columns_[kRows - 1][column], carried);
  }

  // Each digit comes to less than 2^53, and is split so that the grid's total cannot overflow.
  __device__ void add_up_columns() {
    for (int d = threadIdx.x; d < kRows / 2; d += blockDim.x) {
      std::int64_t digit = 0;
#pragma unroll 4
      for (int step = 0; step < kColumns; ++step) {
        const int column = (d + step) % kColumns;  // Spreads the threads over the banks.
        digit += columns_[2 * d][column] + columns_[2 * d + 1][column] * (std::int64_t{1} << kBits);
      }
      auto* words = reinterpret_cast<Word*>(sum.words);
      atomicAdd(&words[d], static_cast<Word>(digit & 0xffffffff));
      atomicAdd(&words[d + 1], static_cast<Word>(digit >> Fixed::kDigitBits));
    }
  }

  int columns_[kRows][kColumns];
};

template <class Real>
__device__ BlockFixedPoint<Real>& block_fixed_point() {
  __shared__ BlockFixedPoint<Real> storage;
  return storage;
}

// This block's place among those that share a sum. By default it is alone.
struct Helpers {
  int rank = 0;
  int count = 1;
};

// Sums each part of the source exactly, and calls `deliver(part, sum)` in one thread.
template <class Source, class Deliver>
__device__ void sum_exactly(const Source& source, Helpers helpers, ScratchState* state,
                            Deliver&& deliver) {
  using T = typename Source::Element;
  auto& fixed = block_fixed_point<RealOf<T>>();
  const ThreadSlice slice{static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x), helpers.rank,
                          helpers.count, 1};
  const bool shared = helpers.count > 1;
#pragma unroll 1
  for (int part = 0; part < kParts<T>; ++part) {
    fixed.accumulate(source, part, slice);
    const bool total =
        !shared || fixed.merge_blocks(state->digits[part], &state->arrivals[part], helpers.count);
    if (!total || threadIdx.x != 0) continue;
    // An expired call may have left its digits in the total.
    if (shared && load_word(&state->report.expired) != 0) {
      fixed.sum.words[FixedPoint<RealOf<T>>::kSpecials + kNanProduct] = 1;
    }
    deliver(part, fixed.sum);
  }
}

// A source that must not be read twice overloads this.
template <class Source>
__device__ const Source& second_reading(const Source& source) {
  return source;
}

// What a kernel does when its fast pass declines.
template <class Accumulator, class Source>
__device__ void redo_exactly(const Source& source, Helpers helpers, ScratchState* state,
                             Result<typename Source::Element>* result) {
  using Real = RealOf<typename Source::Element>;
  sum_exactly(second_reading(source), helpers, state, [&](int part, ExactSum<Real>& sum) {
    Real* const rounded = reinterpret_cast<Real*>(result) + part;
    if constexpr (kIsDivided<Source>) {
      *rounded = round_quotient_in_place<Real>(sum.words, source.by.count);
    } else {
      *rounded = kTakesRoot<Accumulator> ? round_root_in_place<Real>(sum.words)
                                         : FixedPoint<Real>::round_in_place(sum.words);
    }
    if (part == 0) atomicAdd(&state->report.fallbacks, Word{1});
  });
}

// No block waits for another, so any launch will do.
template <class Source, class Real>
__global__ void __launch_bounds__(kBlockThreads)
    unrounded_kernel(Source source, ExactSum<Real>* parts, ScratchState* state) {
  const Helpers grid{static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x)};
  sum_exactly(source, grid, state, [&](int part, ExactSum<Real>& sum) {
    FixedPoint<Real>::carry(sum.words);
#pragma unroll 1
    for (int w = 0; w < sum.kWords; ++w) parts[part].words[w] = sum.words[w];
  });
}

}  // namespace dotbench::detail
