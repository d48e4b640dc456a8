// A scatter of numbers or narrow rows, with atomics. An atomic returns what it added to, so a
// thread can work out exactly what its addition lost, and correct rounding costs little more.
//
// Atomics on one address queue. So each block keeps some sums in shared memory, in slots that go to
// the first output to ask. Hot outputs ask early, and if there are few outputs, all get a slot.
#pragma once

#include "dotbench/core/accumulators.hpp"
#include "dotbench/gpu/block_reduce.cuh"
#include "dotbench/ragged/chain.cuh"

namespace dotbench::detail::ragged {

// The sums of all results, in global memory, with the operations that also serve a Sum in shared
// memory. Each number of a term is added by kLanes neighbouring threads.
template <class Real>
struct PlainCells {
  using Sum = PlainSum<Real>;
  static constexpr int kLanes = 1;

  Real* sums;

  __device__ static PlainCells of(Sum& sum) { return {&sum.sum}; }

  template <class Factor>
  __device__ void add(Index cell, Real x, Factor y, int /*lane*/) const {
    atomicAdd(&sums[cell], x * static_cast<Real>(y));
  }
  __device__ void merge(Index cell, const Sum& sum) const { atomicAdd(&sums[cell], sum.sum); }
};

template <class Real>
struct MeasuredCells {
  using Sum = MeasuredSum<Real>;
  // A lane for each word, since the memory takes two atomics on one sector as one.
  static constexpr int kLanes = Sum::kWords;

  double* words;
  double* lost;

  __device__ static MeasuredCells of(Sum& sum) { return {sum.words, &sum.lost}; }

  template <class Factor>
  __device__ void add(Index cell, Real x, Factor y, int lane) const {
    Addends term = addends_of(x, y);
    if constexpr (std::is_same_v<Factor, double>) {
      if (lane == 0) add_lost(cell, term.lost);
    } else if constexpr (kLanes == 2) {
      // Like a float, half of a double's bits seldom lose anything when added to a double.
      term.high = bit_cast<double>(bit_cast<Word>(x) & ~Word{0} << 27U);
      term.low = subtract_once(x, term.high);
    }
    add_from(cell, lane, lane == 0 ? term.high : term.low);
  }

  __device__ void merge(Index cell, const Sum& sum) const {
    for (int w = 0; w < Sum::kWords; ++w) add_from(cell, w, sum.words[w]);
    add_lost(cell, sum.lost);
  }

  __device__ Sum read(Index cell) const {
    Sum sum;
    for (int w = 0; w < Sum::kWords; ++w) sum.words[w] = words[cell * Sum::kWords + w];
    sum.lost = lost[cell];
    return sum;
  }

 private:
  __device__ void add_from(Index cell, int word, double value) const {
#pragma unroll 1
    for (; word < Sum::kWords && value != 0; ++word) {
      value = two_sum(atomicAdd(&words[cell * Sum::kWords + word], value), value).error;
    }
    add_lost(cell, std::fabs(value));
  }
  __device__ void add_lost(Index cell, double size) const {
    if (size != 0) atomicAdd(&lost[cell], size);
  }
};

inline constexpr int kAtomicThreads = 512;
inline constexpr int kAtomicBlocksEach = 3;

// How much of a block's cache a call uses. With very few cells, each has several copies, to spread
// a warp's lanes.
struct CacheUse {
  int slot_bits;  // 0 for no cache.
  int copy_bits;
  bool holds_all;  // Each cell owns its slots from the start.
};

// Lives in shared memory.
template <class Sum>
class CellCache {
  static constexpr int kMostSlotBits = sizeof(Sum) <= 16 ? 11 : 10;
  static constexpr unsigned kFree = ~0U;

 public:
  static constexpr int kMostSlots = 1 << kMostSlotBits;

  // Each slot costs an atomic at the end, so a block with few numbers to add has few slots.
  static CacheUse use_for(Index cells, Index numbers) {
    const Index wanted =
        larger(numbers / 16, cells <= smaller<Index>(numbers, kMostSlots) ? cells : 0);
    CacheUse use{5, 0, false};
    while (use.slot_bits < kMostSlotBits && (1 << use.slot_bits) < wanted) ++use.slot_bits;
    while (use.copy_bits < 5 && cells << (use.copy_bits + 1) <= 1 << use.slot_bits) ++use.copy_bits;
    use.holds_all = cells <= 1 << use.slot_bits;
    return use;
  }

  // The whole block must call.
  __device__ void clear(CacheUse use, Index cells) {
    for (int slot = threadIdx.x; slot < 1 << use.slot_bits; slot += kAtomicThreads) {
      owners_[slot] =
          use.holds_all && slot >> use.copy_bits < cells ? slot >> use.copy_bits : kFree;
      sums_[slot] = {};
    }
    __syncthreads();
  }

  // Null if the cell's slot belongs to another.
  __device__ Sum* find(CacheUse use, Index cell, int copy) {
    if (use.holds_all)
      return &sums_[static_cast<unsigned>(cell) << use.copy_bits |
                    (copy & ((1 << use.copy_bits) - 1))];
    if (use.slot_bits == 0 || cell >= kFree) return nullptr;
    const auto key = static_cast<unsigned>(cell);
    const unsigned hash = key ^ key >> use.slot_bits ^ key >> 2 * use.slot_bits;
    const unsigned slot = hash & ((1 << use.slot_bits) - 1);
    unsigned owner = static_cast<volatile unsigned*>(owners_)[slot];
    if (owner == kFree) owner = atomicCAS(&owners_[slot], kFree, key);
    return owner == key || owner == kFree ? &sums_[slot] : nullptr;
  }

  // The whole block must call.
  template <class Cells>
  __device__ void merge_into(CacheUse use, const Cells& cells) {
    if (use.slot_bits == 0) return;
    __syncthreads();
    for (int slot = threadIdx.x; slot < 1 << use.slot_bits; slot += kAtomicThreads) {
      const Sum sum = warp_reduce(sums_[slot], 1 << use.copy_bits);
      const bool is_first_copy = (slot & ((1 << use.copy_bits) - 1)) == 0;
      if (is_first_copy && owners_[slot] != kFree) cells.merge(owners_[slot], sum);
    }
  }

 private:
  Sum sums_[kMostSlots];
  unsigned owners_[kMostSlots];
};

// Neighbouring threads take the numbers of one term, which has 2^width_bits places.
template <bool kProduct, class T, class Cells>
__global__ void __launch_bounds__(kAtomicThreads)
    atomic_kernel(Scatter<T> scatter, int width_bits, CacheUse use, Cells cells, Status status) {
  constexpr int kInFlight = 2;
  __shared__ CellCache<typename Cells::Sum> cache;
  const RowTerms<T>& terms = scatter.terms;
  cache.clear(use, scatter.outputs * terms.width);
  wait_for_earlier_kernels();

  const int lane = threadIdx.x % Cells::kLanes, place = threadIdx.x / Cells::kLanes;
  const int column = place & ((1 << width_bits) - 1);
  const unsigned step = gridDim.x * kAtomicThreads / Cells::kLanes >> width_bits;
  const unsigned count = column < terms.width ? terms.count : 0;
#pragma unroll 1
  for (unsigned first = grid_rank() / Cells::kLanes >> width_bits; first < count;
       first += kInFlight * step) {
    Index outputs[kInFlight] = {};
    T x[kInFlight] = {}, y[kInFlight] = {};
#pragma unroll
    for (int u = 0; u < kInFlight; ++u) {
      const unsigned k = smaller(first + u * step, count - 1);
      outputs[u] = scatter.index[k];
      x[u] = *terms.x.at(k, column);
      if constexpr (kProduct) y[u] = *terms.y.at(k, column);
    }
#pragma unroll
    for (int u = 0; u < kInFlight; ++u) {
      if (first + u * step >= count) break;
      if (!is_below(outputs[u], scatter.outputs)) {
        status.fail({RaggedFault::kIndex, first + u * step});
        continue;
      }
      const auto factor = factor_of<kProduct>(y[u]);
      const Index cell = outputs[u] * terms.width + column;
      if (auto* const cached = cache.find(use, cell, place >> width_bits)) {
        Cells::of(*cached).add(0, widen(x[u]), factor, lane);
      } else {
        cells.add(cell, widen(x[u]), factor, lane);
      }
    }
  }
  cache.merge_into(use, cells);
}

template <class T, class Cells>
void add_atomically(Chain& chain, const Scatter<T>& scatter, const Cells& cells) {
  const int width_bits = lane_bits_for(scatter.terms.width);
  const Index items = (scatter.terms.count << width_bits) * Cells::kLanes;
  const Shape shape = chain.shape_for(items / 2, kAtomicBlocksEach, kAtomicThreads);
  using Cache = CellCache<typename Cells::Sum>;
  const Index width = scatter.terms.width, count = scatter.outputs * width;
  CacheUse use = Cache::use_for(count, scatter.terms.count * width / shape.blocks);
  // The memory takes a row's atomics several at a time, and faster than the cache can be asked.
  if (width > kWidestAtomicRow && count > 4 * Cache::kMostSlots) use = {};
  chain.launch(scatter.terms.has_y ? atomic_kernel<true, T, Cells> : atomic_kernel<false, T, Cells>,
               shape, scatter, width_bits, use, cells, chain.status());
}

// `counts` has a place for each output, which is cleared if any of its results is declined.
template <class Real>
__global__ void round_kernel(MeasuredCells<Real> cells, Index count, Index width, Real* results,
                             int* counts, Status status) {
  wait_for_earlier_kernels();
#pragma unroll 2
  for (Index cell = grid_rank(); cell < count; cell += grid_size()) {
    if (!status.finish(cells.read(cell), results, cell)) counts[cell / width] = 0;
  }
}

}  // namespace dotbench::detail::ragged
