// Judges a result of rows where it lies, with a block for each row.
#include <algorithm>

#include "devices/cuda_device.cuh"
#include "dotbench/core/launch_plan.hpp"
#include "dotbench/gpu/error.cuh"
#include "judge/rows/row_bound.hpp"

namespace dotbench::bench {
namespace {

using detail::kWarpSize;

constexpr int kMostThreads = 512;
constexpr Index kElementsPerThread = 32;
constexpr Index kMostBlocks = 1 << 16;

// Every thread gets the same bits back.
struct BlockThreads {
  __device__ static Index first() { return threadIdx.x; }
  __device__ static Index step() { return blockDim.x; }
  __device__ static double sum(double own) {
    return merged(own, [](double a, double b) { return a + b; });
  }
  __device__ static double largest(double own) {
    return merged(own, [](double a, double b) { return row_bound::larger(a, b); });
  }

  template <class Merge>
  __device__ static double merged(double own, Merge merge) {
    __shared__ double of_warps[kMostThreads / kWarpSize];
    for (int lanes = kWarpSize / 2; lanes > 0; lanes /= 2)
      own = merge(own, __shfl_down_sync(0xffffffff, own, lanes));
    __syncthreads();
    if (threadIdx.x % kWarpSize == 0) of_warps[threadIdx.x / kWarpSize] = own;
    __syncthreads();
    double all = of_warps[0];
    for (unsigned warp = 1; warp < blockDim.x / kWarpSize; ++warp) all = merge(all, of_warps[warp]);
    return all;
  }
};

__global__ void __launch_bounds__(kMostThreads)
    judge_each_row(RowResult result, unsigned long long* worst) {
  unsigned long long own = 0;
  for (Index row = blockIdx.x; row < result.rows; row += gridDim.x) {
    const unsigned long long key = judge_row(result, row, BlockThreads{}).key;
    own = key > own ? key : own;
  }
  if (threadIdx.x == 0) atomicMax(worst, own);
}

}  // namespace

WorstRow CudaDevice::find_worst_row(const RowResult& result) {
  WorstRow worst;
  const Buffer key = allocate_reused(sizeof worst.key);
  set_bytes(key.get(), 0, sizeof worst.key);
  const auto warps = static_cast<unsigned>(std::clamp<Index>(
      result.length / (kWarpSize * kElementsPerThread), 1, kMostThreads / kWarpSize));
  const auto blocks = static_cast<unsigned>(std::min(result.rows, kMostBlocks));
  judge_each_row<<<blocks, warps * kWarpSize, 0, cuda_stream()>>>(
      result, static_cast<unsigned long long*>(key.get()));
  timer_.count_launch();
  copy(&worst.key, key.get(), sizeof worst.key);
  return worst;
}

}  // namespace dotbench::bench
