// What the classic kernels share: the grid-stride loop and a checked launch. Each keeps its own
// method whole, so that it can be read alone.
#pragma once

#include "dotbench/core/view.hpp"
#include "dotbench/gpu/launch.cuh"

namespace dotbench::detail::classic {

// The indices below `size` that this thread takes: its rank in the grid, then every grid's worth.
// Neighbouring threads get neighbouring elements, so a warp's loads coalesce.
class grid_stride {
 public:
  __device__ explicit grid_stride(Index size) : size_(size) {}

  struct Cursor {
    Index at;
    __device__ Index operator*() const { return at; }
    __device__ void operator++() { at += Index{gridDim.x} * blockDim.x; }
    __device__ bool operator!=(const Cursor& end) const { return at < end.at; }
  };
  __device__ Cursor begin() const { return {Index{blockIdx.x} * blockDim.x + threadIdx.x}; }
  __device__ Cursor end() const { return {size_}; }

 private:
  Index size_;
};

struct Launch {
  Shape shape;
  cudaStream_t stream;

  template <class... Parameters, class... Arguments>
  void operator()(void (*kernel)(Parameters...), Arguments... arguments) const {
    detail::launch(kernel, shape, Start::in_turn, stream, arguments...);
  }

  // For a second pass.
  Launch one_block() const { return {{1, shape.threads}, stream}; }

  // A kernel cannot clear what its own blocks add to: nothing orders one block before another.
  template <class T>
  void clear(T* totals, Index count = 1) const {
    DOTBENCH_CUDA(cudaMemsetAsync(totals, 0, count * sizeof *totals, stream));
  }
};

}  // namespace dotbench::detail::classic
