// The skeleton of the fast kernels: a source, an accumulator and one launch. Each block posts its
// total, and one more block, the collector, adds them in a fixed order, so the bits are the same on
// every run. Only the collector waits, unless the launch is cooperative. A lone block is its own
// collector. For a small input the time is this file's instruction count, so keep the path short.
#pragma once

#include "dotbench/core/sources.hpp"
#include "dotbench/gpu/block_reduce.cuh"
#include "dotbench/gpu/fixed_point.cuh"
#include "dotbench/gpu/green_context.cuh"
#include "dotbench/gpu/launch.cuh"
#include "dotbench/gpu/mailbox.cuh"

namespace dotbench::detail {

struct Grid {
  int loaders;
  int collector;
  int depth;
  int max_polls;
  ScratchState* state;
  // Every block is resident and stays for the verdict, so that all can redo a declined sum.
  bool cooperative;
};

// The totals that one thread polls at a time, as far as its registers go.
template <class Accumulator>
inline constexpr int kPolledTogether = Mailbox<Accumulator>::kWords <= 3 ? 4 : 2;

// Gives the collector's first `threads` threads a share of the totals each. Returns false if one
// never came. A late block may still post, so until the host has checked the scratch, every later
// call fails too.
template <class Accumulator>
__device__ bool collect_totals(Accumulator& total, int threads, const Grid& grid) {
  constexpr int kTogether = kPolledTogether<Accumulator>;
  const Word expired_before = load_word(&grid.state->report.expired);
  bool complete = true;
#pragma unroll 1
  for (int block = threadIdx.x; block < grid.loaders && complete; block += kTogether * threads) {
    const Mailbox<Accumulator> first{&grid.state->slots[0][block]};
    complete = first.template collect_each<kTogether>(
        (grid.loaders - block + threads - 1) / threads, threads, grid.max_polls,
        [&](const Accumulator& theirs) { total.merge(theirs); });
  }
  return complete && expired_before == 0;
}

template <class Accumulator>
__device__ void give_up(typename Accumulator::Output* result, ScratchState* state) {
  store_word(&state->report.expired, 1);
  *result = Accumulator::failure();
}

// Writes the result, unless the accumulator declines to vouch for it. Returns whether it declined.
template <class Accumulator>
__device__ bool deliver(const Accumulator& total, bool complete,
                        typename Accumulator::Output* result, ScratchState* state) {
  typename Accumulator::Output output;
  if (!complete) {
    give_up<Accumulator>(result, state);
  } else if (total.finish(output)) {
    *result = output;
  } else {
    return true;
  }
  return false;
}

// Tells every block whether the collector's thread 0 declined.
template <class Accumulator>
__device__ bool share_verdict(bool declined, typename Accumulator::Output* result,
                              const Grid& grid) {
  const bool collector = blockIdx.x == grid.collector;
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
  Accumulator total{};
  bool declined = false;
  // Each branch delivers for itself: a shared ending would add 0.1 us.
  if (block < grid.loaders) {
    const ThreadSlice slice{static_cast<int>(threadIdx.x), block_threads<kThreads>(), block,
                            grid.loaders, grid.depth};
    source.template for_each<kMostInFlight>(slice, [&](const auto& term) { total.add(term); });
    total = block_reduce<kThreads>(total);
    if (threadIdx.x == 0) {
      if (block != grid.collector) {
        Mailbox<Accumulator>{&grid.state->slots[0][block]}.post(total);
      } else {
        declined = deliver(total, true, result, grid.state);
      }
    }
  } else if (grid.loaders > kPolledTogether<Accumulator> * kWarpSize) {
    const bool complete = __syncthreads_and(collect_totals(total, block_threads<kThreads>(), grid));
    total = block_reduce<kThreads>(total);
    if (threadIdx.x == 0) declined = deliver(total, complete, result, grid.state);
  } else if (threadIdx.x < kWarpSize) {  // One warp can collect them all, and needs no barrier.
    const bool complete = __all_sync(0xffffffff, collect_totals(total, kWarpSize, grid));
    total = warp_reduce(total);
    if (threadIdx.x == 0) declined = deliver(total, complete, result, grid.state);
  }

  if constexpr (kMayDecline<Accumulator>) {
    declined = grid.cooperative ? share_verdict<Accumulator>(declined, result, grid)
                                : block == grid.collector && __syncthreads_or(declined);
    if (declined) redo_exactly<Accumulator>(source, grid.cooperative, grid.state, result);
  }
}

// Up to here the collector redoes a declined sum soon enough, and the others need not wait.
inline constexpr double kMostBytesRedoneAlone = 1 << 20;

// Launches at most `shape.blocks` loaders, of whole warps: fewer if they must all be resident.
template <class Accumulator, int kThreads, class Source>
void reduce_in_shape(const Source& source, typename Accumulator::Output* result,
                     gpu::Scratch& scratch, cudaStream_t stream, Shape shape,
                     int max_polls = kMaxPolls) {
  const auto kernel = reduce_kernel<kThreads, Accumulator, Source>;
  const auto grid_of = [&](Shape loaders, bool cooperative) {
    return Grid{loaders.blocks,
                loaders.blocks == 1 ? 0 : loaders.blocks,
                depth_for(source.demand().items, loaders),
                max_polls,
                ScratchAccess::state(scratch),
                cooperative};
  };
  if (kMayDecline<Accumulator> && source.demand().bytes > kMostBytesRedoneAlone) {
    int per_multiprocessor = 0;
    DOTBENCH_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, kernel,
                                                                shape.threads, 0));
    const int resident = per_multiprocessor *
                         multiprocessors_of(stream, ScratchAccess::gpu(scratch).multiprocessors);
    // An MPS share may hold fewer still. Any grid gives the same exact bits.
    for (shape.blocks = larger(smaller(shape.blocks, resident - 1), 1); shape.blocks > 1;
         shape.blocks /= 2) {
      if (launch_if_resident(kernel, {shape.blocks + 1, shape.threads}, stream, source, result,
                             grid_of(shape, true))) {
        return;
      }
    }
  }
  const Grid grid = grid_of(shape, false);
  launch(kernel, {grid.collector + 1, shape.threads}, false, stream, source, result, grid);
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
