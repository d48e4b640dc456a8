#include "gpu_modules.cuh"
#include "ragged.hpp"
#include "with_scratch.cuh"

namespace dotbench::c {

void enqueue(const RaggedCall& call, const dotbench_options& options) {
  on_gpu(options, [&](const Context& context, cudaStream_t stream) {
    with_sums(call, [&](const auto& sums, auto* results) {
      // A destructor has nobody to tell, and a lasting error also fails the next call.
      const auto free = [stream](void* memory) {
        static_cast<void>(cudaFreeAsync(memory, stream));
      };
      std::unique_ptr<void, decltype(free)> allocated(nullptr, free);
      dotbench_workspace space{nullptr, detail::ragged::workspace_bytes(sums)};
      if (call.workspace == nullptr) {
        DOTBENCH_CUDA(cudaMallocAsync(&space.memory, space.bytes, stream));
        allocated.reset(space.memory);
      } else {
        space = *call.workspace;
        if (space.memory == nullptr) refuse("the workspace has a null address");
      }
      with_scratch(context, stream, [&](OwnScratch& own) {
        detail::ragged::enqueue(sums, options.exact != 0, results,
                                {own.scratch, space.memory, space.bytes, stream});
      });
    });
  });
}

}  // namespace dotbench::c
