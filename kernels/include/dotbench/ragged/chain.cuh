// What the launches of one call share. None waits for another block: each launch reads what those
// before it wrote, and returns at once if they left it nothing to do.
#pragma once

#include <cstdint>

#include "dotbench/gpu/early_start.cuh"
#include "dotbench/ragged/measured_sum.hpp"
#include "dotbench/ragged/workspace.hpp"

namespace dotbench::detail::ragged {

// Zero at the start of a call.
struct Progress {
  Word chunks;    // Of the long segments.
  Word declined;  // Results. The count may stop once it is past kMostListed.
  unsigned grouped_terms;
  unsigned faulty;
};

// Up to this many declined results are listed, which spares a search for them.
inline constexpr int kMostListed = 2048;

// Passed to every kernel.
struct Status {
  Progress* progress;
  Index* declined;
  Report* report;

  __device__ void fail(RaggedFault fault) const {
    progress->faulty = 1;
    atomicMax(&report->ragged_fault, fault.code());
  }

  // Returns false if it declines.
  template <class Sum, class Real>
  __device__ bool finish(const Sum& sum, Real* results, Index position) const {
    if (round_or_decline(sum, results[position])) return true;
    if (progress->declined > kMostListed) return false;
    const Word slot = atomicAdd(&progress->declined, 1);
    if (slot < kMostListed) declined[slot] = position;
    return false;
  }
};

template <bool kProduct, class T>
__device__ auto factor_of([[maybe_unused]] T y) {
  if constexpr (kProduct) {
    return widen(y);
  } else {
    return One{};
  }
}

__device__ inline Index grid_rank() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline Index grid_size() { return Index{gridDim.x} * blockDim.x; }

template <class Unit>
__global__ void clear_kernel(Progress* progress, Unit* first, Index count) {
  wait_for_earlier_kernels();
  if (grid_rank() == 0) *progress = {};
  constexpr int kEach = sizeof(uint4) / sizeof(Unit);
  const Index packs =
      reinterpret_cast<std::uintptr_t>(first) % sizeof(uint4) == 0 ? count / kEach : 0;
  for (Index i = grid_rank(); i < packs; i += grid_size()) reinterpret_cast<uint4*>(first)[i] = {};
  for (Index i = packs * kEach + grid_rank(); i < count; i += grid_size()) first[i] = 0;
}

// Where a call runs.
struct Queue {
  gpu::Scratch& scratch;
  void* workspace;
  Index workspace_bytes;
  cudaStream_t stream;
};

// Hands out the workspace, and launches.
class Chain {
 public:
  Chain(const Queue& queue, Index needed_bytes) : queue_(queue) {
    if (queue.workspace_bytes < needed_bytes) {
      throw LayoutError("this call needs a workspace of " + std::to_string(needed_bytes) +
                        " bytes, and was given one of " + std::to_string(queue.workspace_bytes));
    }
    status_ = {take<Progress>(1), take<Index>(kMostListed),
               &ScratchAccess::state(queue.scratch)->report};
  }

  const Status& status() const { return status_; }
  int multiprocessors() const { return ScratchAccess::gpu(queue_.scratch).multiprocessors; }

  template <class Unit>
  Unit* take(Index count) {
    constexpr Index kAlignment = 256;
    char* const first = static_cast<char*>(queue_.workspace);
    used_ += static_cast<Index>(-reinterpret_cast<std::uintptr_t>(first + used_) % kAlignment);
    Unit* const taken = reinterpret_cast<Unit*>(first + used_);
    used_ += count * static_cast<Index>(sizeof(Unit));
    if (used_ > queue_.workspace_bytes) throw std::logic_error("the workspace's size is misstated");
    return taken;
  }

  // Enough blocks for `items` threads, but at most `each` for each multiprocessor.
  Shape shape_for(Index items, int each, int threads = kBlockThreads) const {
    const Index blocks = smaller<Index>(divide_up(items, threads), Index{multiprocessors()} * each);
    return {static_cast<int>(larger<Index>(blocks, 1)), threads};
  }

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), Shape shape, const Arguments&... arguments) {
    launch_early(kernel, shape, queue_.scratch, queue_.stream, arguments...);
  }

  // The first launch. It also clears `bytes` at `first`.
  template <class Unit = unsigned>
  void begin(void* first = nullptr, Index bytes = 0) {
    launch(clear_kernel<Unit>, shape_for(bytes / 16, 8), status_.progress,
           static_cast<Unit*>(first), bytes / static_cast<Index>(sizeof(Unit)));
  }

 private:
  Queue queue_;
  Index used_ = 0;
  Status status_{};
};

// The least power of two that is `count` or more, up to a warp, as its logarithm.
inline int lane_bits_for(Index count) {
  int bits = 0;
  while (bits < 5 && (Index{1} << bits) < count) ++bits;
  return bits;
}

}  // namespace dotbench::detail::ragged
