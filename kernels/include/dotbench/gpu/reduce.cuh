// The skeleton of the fast kernels: a source, an accumulator and one launch. Each block posts its
// total, and one more block, the collector, adds them in a fixed order, so the bits are the same on
// every run. Only the collector waits, unless the launch is cooperative. A lone block is its own
// collector. For a small input the time is this file's instruction count, so keep the path short.
//
// A sum that may be declined can have several collectors. Each gets every total and comes to the
// same verdict, so they can redo the sum together without a word between them.
#pragma once

#include "dotbench/core/sources.hpp"
#include "dotbench/gpu/block_reduce.cuh"
#include "dotbench/gpu/collect.cuh"
#include "dotbench/gpu/early_start.cuh"
#include "dotbench/gpu/fixed_point.cuh"
#include "dotbench/gpu/green_context.cuh"

namespace dotbench::detail {

struct Grid {
  int loaders;
  int collectors;  // They follow the loaders. A lone block has none.
  int depth;
  int max_polls;
  ScratchState* state;
  // Every block is resident and stays for the verdict, so that all can redo a declined sum.
  bool cooperative;
};

// Totals for several collectors get sectors of their own. A cooperative launch has one collector,
// and there that layout would slow a long sum by 2 to 3%.
template <class Accumulator>
__device__ void post_total(const Accumulator& total, int slot, const Grid& grid) {
  if (kMayDecline<Accumulator> && !grid.cooperative) {
    Mailbox<Accumulator, true>::in_slot(grid.state, slot).post(total);
  } else {
    Mailbox<Accumulator>::in_slot(grid.state, slot).post(total);
  }
}

// Gives a collector's first `threads` threads a share of the totals each.
template <class Accumulator>
__device__ bool collect_totals(Accumulator& total, int collector, int threads, const Grid& grid) {
  if (kMayDecline<Accumulator> && grid.cooperative) {
    return merge_posted(total, grid.state, 0, grid.loaders, threadIdx.x, threads, grid.max_polls);
  }
  return merge_posted<kMayDecline<Accumulator>>(total, grid.state, collector * grid.loaders,
                                                grid.loaders, threadIdx.x, threads, grid.max_polls);
}

// Tells every block whether the collector's thread 0 declined.
template <class Accumulator>
__device__ bool share_verdict(bool declined, typename Accumulator::Output* result,
                              const Grid& grid) {
  const bool collector = blockIdx.x == grid.loaders;
  if (!collector && threadIdx.x == 0 &&
      !Mailbox<bool>{&grid.state->verdicts[blockIdx.x]}.collect(declined, grid.max_polls)) {
    give_up<Accumulator>(result, grid.state);
  }
  declined = __syncthreads_or(declined);
  if (collector) {
#pragma unroll 1
    for (int block = threadIdx.x; block < grid.loaders; block += blockDim.x) {
      Mailbox<bool>{&grid.state->verdicts[block]}.post(declined);
    }
  }
  return declined;
}

template <int kThreads, class Accumulator, class Source>
__global__ void __launch_bounds__(kThreads, kMaxThreads / kThreads)
    reduce_kernel(Source source, typename Accumulator::Output* result, Grid grid) {
  const int block = blockIdx.x;
  const int collector = kMayDecline<Accumulator> ? block - grid.loaders : 0;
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
  } else if (grid.loaders > kPolledTogether<Accumulator> * kWarpSize) {
    const bool complete =
        __syncthreads_and(collect_totals(total, collector, block_threads<kThreads>(), grid));
    total = block_reduce<kThreads>(total);
    if (threadIdx.x == 0) declined = deliver(ending(total, source), complete, result, grid.state);
  } else if (threadIdx.x < kWarpSize) {  // One warp can collect them all, and needs no barrier.
    const bool complete = __all_sync(0xffffffff, collect_totals(total, collector, kWarpSize, grid));
    total = warp_reduce(total);
    if (threadIdx.x == 0) declined = deliver(ending(total, source), complete, result, grid.state);
  }

  if constexpr (kMayDecline<Accumulator>) {
    Helpers helpers{larger(collector, 0), larger(grid.collectors, 1)};
    if (grid.cooperative) {
      declined = share_verdict<Accumulator>(declined, result, grid);
      helpers = {block, grid.loaders + 1};
    } else {
      declined = (collector >= 0 || grid.collectors == 0) && __syncthreads_or(declined);
    }
    if (declined) redo_exactly<Accumulator>(source, helpers, grid.state, result);
  }
}

// Up to here the collectors redo a declined sum soon enough, and the loaders need not wait.
inline constexpr double kMostBytesRedoneByCollectors = 2 << 20;

// One warp of a loader posts to them all. They wait, so they must leave most of the GPU free.
inline int collectors_to_redo(double bytes, int loaders, int multiprocessors) {
  // Each adds to the time of a sum that is not declined, so beyond eight they grow half as fast.
  const double shares = bytes / (32 << 10);
  const double wanted = larger(smaller(shares, 8.0), shares / 2);
  const int most = smaller(smaller(kWarpSize, kSlots / loaders), multiprocessors / 4);
  return larger(static_cast<int>(smaller<double>(wanted, most)), 1);
}

// Launches at most `shape.blocks` loaders, of whole warps: fewer if they must all be resident.
template <class Accumulator, int kThreads, class Source>
void launch_reduction(const Source& source, typename Accumulator::Output* result,
                      gpu::Scratch& scratch, cudaStream_t stream, Shape shape, int max_polls) {
  const auto kernel = reduce_kernel<kThreads, Accumulator, Source>;
  const Demand demand = source.demand();
  const auto grid_of = [&](int collectors, bool cooperative) {
    return Grid{shape.blocks,
                collectors,
                depth_for(demand.items, shape),
                max_polls,
                ScratchAccess::state(scratch),
                cooperative};
  };
  int collectors = 1;
  if (kMayDecline<Accumulator> && shape.blocks > 1) {
    const int multiprocessors =
        multiprocessors_of(stream, ScratchAccess::gpu(scratch).multiprocessors);
    collectors = collectors_to_redo(demand.bytes, shape.blocks, multiprocessors);
    if (demand.bytes > kMostBytesRedoneByCollectors && ScratchAccess::gpu(scratch).cooperates) {
      int each = 0;
      DOTBENCH_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, shape.threads, 0));
      // An MPS share may hold fewer still. Any grid gives the same exact bits.
      for (shape.blocks = larger(smaller(shape.blocks, each * multiprocessors - 1), 1);
           shape.blocks > 1; shape.blocks /= 2) {
        if (launch_if_resident(kernel, {shape.blocks + 1, shape.threads}, stream, source, result,
                               grid_of(1, true))) {
          return;
        }
      }
    }
  }
  if (shape.blocks == 1) collectors = 0;
  launch_early(kernel, {shape.blocks + collectors, shape.threads}, scratch, stream, source, result,
               grid_of(collectors, false));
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
