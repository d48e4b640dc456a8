#include <vector>

#include "aligned_step.hpp"
#include "dotbench/gpu/launch.cuh"
#include "gpu.hpp"
#include "with_scratch.cuh"

namespace dotbench::c {
namespace {

__global__ void pack_words(unsigned* to, const unsigned* first, detail::Layout layout, int words) {
  const Index threads = Index{gridDim.x} * blockDim.x, count = layout.size() * words;
  for (Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads) {
    to[i] = first[layout.offset_of(i / words) * words + i % words];
  }
}

// For run_aligned(). It is allocated and freed in the stream's order, so the host does not wait.
class GpuCopies {
 public:
  explicit GpuCopies(cudaStream_t stream) : stream_(stream) {}
  GpuCopies(const GpuCopies&) = delete;
  ~GpuCopies() {
    // A destructor has nobody to tell, and a lasting error also fails the next call.
    for (void* copy : copies_) static_cast<void>(cudaFreeAsync(copy, stream_));
  }

  void* allocate(Index bytes) {
    void* copy = nullptr;
    DOTBENCH_CUDA(cudaMallocAsync(&copy, bytes, stream_));
    return copies_.emplace_back(copy);
  }

  void pack(void* to, const void* first, const detail::Layout& layout, Index element_bytes) const {
    constexpr Index kMostBlocks = 1024;
    const Index blocks = std::min(layout.size() / detail::kBlockThreads + 1, kMostBlocks);
    detail::launch(pack_words, {static_cast<int>(blocks)}, detail::Start::in_turn, stream_,
                   static_cast<unsigned*>(to), static_cast<const unsigned*>(first), layout,
                   static_cast<int>(element_bytes / sizeof(unsigned)));
  }

 private:
  cudaStream_t stream_;
  std::vector<void*> copies_;
};

}  // namespace

void enqueue(const Step& step, int type, int result_type, const dotbench_options& options) {
  on_gpu(options, [&](const Context& context, cudaStream_t stream) {
    run_aligned(step, type, result_type, GpuCopies(stream), [&](const Step& aligned) {
      with_scratch(context, stream,
                   [&](OwnScratch& space) { launch_step(aligned, type, space, stream); });
    });
  });
}

void wait_for_stream(const dotbench_options& options) {
  on_gpu(options, [](const Context& context, cudaStream_t stream) {
    if (is_captured(stream)) refuse("a stream cannot be waited for in a capture");
    with_scratch(context, stream, [&](OwnScratch& space) { space.scratch.check(stream); });
  });
}

}  // namespace dotbench::c
