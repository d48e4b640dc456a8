#include <algorithm>

#include "dotbench/gpu/launch.cuh"
#include "gpu.hpp"
#include "narrow.hpp"
#include "with_scratch.cuh"

namespace dotbench::c {
namespace {

constexpr int kThreads = 512;
// Up to this many terms, a thread settles its own tie.
constexpr Index kShortLength = 32;

__device__ void settle_as_block(const Narrowing& narrowing, Index result) {
  __shared__ ExactSum<float> total;
  if (threadIdx.x < total.kWords) total.words[threadIdx.x] = 0;
  __syncthreads();
  const ExactSum<float> own = narrowing.excess(result, threadIdx.x, kThreads);
#pragma unroll 1
  for (int w = 0; w < total.kWords; ++w) {
    auto word = static_cast<unsigned long long>(own.words[w]);
    for (int apart = warpSize / 2; apart > 0; apart /= 2) word += __shfl_xor_sync(~0U, word, apart);
    if (threadIdx.x % warpSize == 0 && word != 0) {
      atomicAdd(reinterpret_cast<unsigned long long*>(&total.words[w]), word);
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) narrowing.store(result, &total);
  __syncthreads();
}

// A block takes `batch` results at a time, one in each of its first threads.
__global__ void __launch_bounds__(kThreads) narrow_results(Narrowing narrowing, int batch) {
  __shared__ int ties[kThreads];
  const Index step = Index{gridDim.x} * batch;
  for (Index first = Index{blockIdx.x} * batch; first < narrowing.results(); first += step) {
    __shared__ int count;
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    const Index own = first + threadIdx.x;
    if (threadIdx.x < batch && own < narrowing.results()) {
      if (narrowing.length() > kShortLength && narrowing.is_in_doubt(own)) {
        ties[atomicAdd(&count, 1)] = threadIdx.x;
      } else {
        narrowing.narrow_alone(own);
      }
    }
    __syncthreads();
    for (int tie = 0; tie < count; ++tie) settle_as_block(narrowing, first + ties[tie]);
    __syncthreads();
  }
}

}  // namespace

void launch_narrowing(const Narrowing& narrowing, void* stream) {
  // Few results are spread over many blocks, since all of them may be ties.
  constexpr Index kMostBlocks = 1024;
  const Index batch =
      std::min<Index>(detail::divide_up(narrowing.results(), kMostBlocks), kThreads);
  const Index blocks = std::min(detail::divide_up(narrowing.results(), batch), kMostBlocks);
  detail::launch(narrow_results, {static_cast<int>(blocks), kThreads}, detail::Start::in_turn,
                 static_cast<cudaStream_t>(stream), narrowing, static_cast<int>(batch));
}

void enqueue(const Narrowing& narrowing, const dotbench_options& options) {
  on_gpu(options, [&](const Context& /*context*/, cudaStream_t stream) {
    launch_narrowing(narrowing, stream);
  });
}

}  // namespace dotbench::c
