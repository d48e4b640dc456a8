// Programmatic dependent launch. From sm_90 on, a kernel may start before the one ahead of it in
// the stream has finished, and then waits by itself. That hides most of the gap between the two.
// Ours never release the next kernel early: its waiting blocks slowed short dots more than they
// saved.
#pragma once

#include "dotbench/gpu/launch.cuh"
#include "dotbench/gpu/scratch.cuh"

namespace dotbench::detail {

// Returns once they have ended and their writes can be seen. Nothing in memory may be touched
// before this, the scratch and the result included.
__device__ inline void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

// Code that was compiled for an older card has no wait, even where the driver recompiles it for a
// newer one. So the kernel is asked, and not the card.
inline bool has_wait(const void* kernel, gpu::Scratch& scratch) {
  KnownKernel& known = ScratchAccess::place_for(scratch, kernel);
  if (known.kernel != kernel) {
    cudaFuncAttributes attributes{};
    DOTBENCH_CUDA(cudaFuncGetAttributes(&attributes, kernel));
    known = {kernel, attributes.ptxVersion >= 90};
  }
  return known.has_wait;
}

// For a kernel that begins with wait_for_earlier_kernels().
template <class... Parameters, class... Arguments>
void launch_early(void (*kernel)(Parameters...), Shape shape, gpu::Scratch& scratch,
                  cudaStream_t stream, const Arguments&... arguments) {
  const bool early = ScratchAccess::gpu(scratch).starts_early &&
                     has_wait(reinterpret_cast<const void*>(kernel), scratch);
  launch(kernel, shape, early ? Start::early : Start::in_turn, stream, arguments...);
}

}  // namespace dotbench::detail
