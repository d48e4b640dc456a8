// The skeleton of the fast kernels: a source, an accumulator and one launch. Each block posts its
// total, and one more block, the collector, adds them in a fixed order, so the bits are the same on
// every run. A lone block is its own collector. For a small input the time is this file's
// instruction count, so keep the path short.
//
// A sum that may be declined needs blocks to redo it. A short one has several collectors, which all
// get every total and come to the same verdict. A long one has spare blocks, which wait for the
// verdict of its one collector.
//
// A block waits only for blocks before it in the grid, which the GPU starts first. So the grid need
// not fit on the card, or on the share of it that a green context or an MPS client has.
#pragma once

#include "dotbench/core/sources.hpp"
#include "dotbench/gpu/block_reduce.cuh"
#include "dotbench/gpu/collect.cuh"
#include "dotbench/gpu/early_start.cuh"
#include "dotbench/gpu/fixed_point.cuh"

namespace dotbench::detail {

// The kinds of block, in their order in the grid.
struct Grid {
  int loaders;
  int collectors;  // A lone block has none.
  int spares;
  int depth;
  int max_polls;
  ScratchState* state;

  int blocks() const { return loaders + collectors + spares; }
};

// Totals for several collectors get sectors of their own, which would slow a long sum by 2 to 3%.
template <class Accumulator>
__device__ bool has_own_sectors(const Grid& grid) {
  return kMayDecline<Accumulator> && grid.spares == 0;
}

template <class Accumulator>
__device__ void post_total(const Accumulator& total, int slot, const Grid& grid) {
  if (has_own_sectors<Accumulator>(grid)) {
    Mailbox<Accumulator, true>::in_slot(grid.state, slot).post(total);
  } else {
    Mailbox<Accumulator>::in_slot(grid.state, slot).post(total);
  }
}

// Gives a collector's first `threads` threads a share of the totals each.
template <class Accumulator>
__device__ bool collect_totals(Accumulator& total, int collector, int threads, const Grid& grid) {
  if (has_own_sectors<Accumulator>(grid)) {
    return merge_posted<true>(total, grid.state, collector * grid.loaders, grid.loaders,
                              threadIdx.x, threads, grid.max_polls);
  }
  return merge_posted(total, grid.state, 0, grid.loaders, threadIdx.x, threads, grid.max_polls);
}

// Returns, in thread 0 of a spare block, whether the collector declined.
template <class Accumulator>
__device__ bool await_verdict(int spare, typename Accumulator::Output* result, const Grid& grid) {
  bool declined = false;
  if (threadIdx.x == 0 &&
      !Mailbox<bool>{&grid.state->verdicts[spare]}.collect(declined, grid.max_polls)) {
    give_up<Accumulator>(result, grid.state);
  }
  return declined;
}

__device__ inline void post_verdict(bool declined, const Grid& grid) {
#pragma unroll 1
  for (int spare = threadIdx.x; spare < grid.spares; spare += blockDim.x) {
    Mailbox<bool>{&grid.state->verdicts[spare]}.post(declined);
  }
}

template <int kThreads, class Accumulator, class Source>
__global__ void __launch_bounds__(kThreads, kMaxThreads / kThreads)
    reduce_kernel(Source source, typename Accumulator::Output* result, Grid grid) {
  const int block = blockIdx.x;
  const int place = kMayDecline<Accumulator> ? block - grid.loaders : 0;  // After the loaders.
  Accumulator total{};
  bool declined = false;
  wait_for_earlier_kernels();
  // Each branch delivers for itself: a shared ending would add 0.1 us.
  if (block < grid.loaders) {
    const ThreadSlice slice{static_cast<int>(threadIdx.x), block_threads<kThreads>(), block,
                            grid.loaders, grid.depth};
    source.template for_each<kMostInFlight>(slice, [&](const auto& term) { total.add(term); });
    total = block_reduce<kThreads>(total);
    if (threadIdx.x < grid.collectors) {
      post_total(total, threadIdx.x * grid.loaders + block, grid);
    } else if (threadIdx.x == 0) {
      declined = deliver(ending(total, source), true, result, grid.state);
    }
  } else if (kMayDecline<Accumulator> && place >= grid.collectors) {
    declined = await_verdict<Accumulator>(place - grid.collectors, result, grid);
  } else if (grid.loaders > kPolledTogether<Accumulator> * kWarpSize) {
    const bool complete =
        __syncthreads_and(collect_totals(total, place, block_threads<kThreads>(), grid));
    total = block_reduce<kThreads>(total);
    if (threadIdx.x == 0) declined = deliver(ending(total, source), complete, result, grid.state);
  } else if (threadIdx.x < kWarpSize) {  // One warp can collect them all, and needs no barrier.
    const bool complete = __all_sync(0xffffffff, collect_totals(total, place, kWarpSize, grid));
    total = warp_reduce(total);
    if (threadIdx.x == 0) declined = deliver(ending(total, source), complete, result, grid.state);
  }

  if constexpr (kMayDecline<Accumulator>) {
    if (place < 0 && grid.collectors > 0) return;
    declined = __syncthreads_or(declined);
    if (place == 0) post_verdict(declined, grid);
    const Helpers helpers{larger(place, 0), larger(grid.collectors + grid.spares, 1)};
    if (declined) redo_exactly<Accumulator>(source, helpers, grid.state, result);
  }
}

// Up to here the collectors redo a declined sum soon enough, and no verdict need travel.
inline constexpr double kMostBytesRedoneByCollectors = 1 << 20;

// One warp of a loader posts to them all.
inline int collectors_to_redo(double bytes, int loaders) {
  // Each adds to the time of a sum that is not declined, so beyond eight they grow half as fast.
  const double shares = bytes / (32 << 10);
  const double wanted = larger(smaller(shares, 8.0), shares / 2);
  return larger(static_cast<int>(smaller<double>(wanted, smaller(kWarpSize, kSlots / loaders))), 1);
}

// More than one for each multiprocessor slows the loaders by up to 7%, unless those fill the card.
// Above this, the launch table makes them fill it, since few spares would take too long.
inline constexpr double kMostBytesRedoneByFewSpares = 32 << 20;

inline int spares_to_redo(double bytes, int loaders, const GpuTraits& gpu) {
  const bool many = bytes > kMostBytesRedoneByFewSpares || loaders >= resident_loaders(gpu);
  return many ? resident_loaders(gpu) : larger(gpu.multiprocessors - 1, 1);
}

// Launches `shape.blocks` loaders, of whole warps.
template <class Accumulator, int kThreads, class Source>
void launch_reduction(const Source& source, typename Accumulator::Output* result,
                      gpu::Scratch& scratch, cudaStream_t stream, Shape shape, int max_polls) {
  const Demand demand = source.demand();
  Grid grid{
      shape.blocks, 1, 0, depth_for(demand.items, shape), max_polls, ScratchAccess::state(scratch)};
  if (shape.blocks == 1) {
    grid.collectors = 0;
  } else if (kMayDecline<Accumulator> && demand.bytes <= kMostBytesRedoneByCollectors) {
    grid.collectors = collectors_to_redo(demand.bytes, shape.blocks);
  } else if (kMayDecline<Accumulator>) {
    grid.spares = spares_to_redo(demand.bytes, shape.blocks, ScratchAccess::gpu(scratch));
  }
  launch_early(reduce_kernel<kThreads, Accumulator, Source>, {grid.blocks(), shape.threads},
               scratch, stream, source, result, grid);
}

// The same, with the accumulator that suits the card.
template <class Accumulator, int kThreads, class Source>
void reduce_in_shape(const Source& source, typename Accumulator::Output* result,
                     gpu::Scratch& scratch, cudaStream_t stream, Shape shape,
                     int max_polls = kMaxPolls) {
  const auto run = [&](auto chosen) {
    launch_reduction<decltype(chosen), kThreads>(source, result, scratch, stream, shape, max_polls);
  };
  // A gather waits for memory on any card, so it is spared a second kernel.
  if constexpr (kIsGathered<Source>) {
    run(Accumulator{});
  } else {
    with_accumulator_for<Accumulator>(ScratchAccess::gpu(scratch).slow_doubles, run);
  }
}

template <class Source>
int blocks_for(Workload workload, const Source& source, const gpu::Scratch& scratch) {
  return plan_blocks(ScratchAccess::gpu(scratch), workload, source.demand());
}

template <class Accumulator>
inline constexpr Workload kWorkload = kMayDecline<Accumulator> ? Workload::proven : Workload::plain;

template <class Accumulator, class Source>
void reduce(const Source& source, typename Accumulator::Output* result, gpu::Scratch& scratch,
            cudaStream_t stream) {
  const Shape shape{blocks_for(kWorkload<Accumulator>, source, scratch)};
  reduce_in_shape<Accumulator, kBlockThreads>(source, result, scratch, stream, shape);
}

}  // namespace dotbench::detail
