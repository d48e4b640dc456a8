// A checked launch. Unlike cudaGetLastError(), it does not report the caller's earlier errors.
#pragma once

#include <cstdint>

#include "dotbench/core/launch_plan.hpp"
#include "dotbench/gpu/error.cuh"

namespace dotbench::detail {

// When a kernel's blocks may start: after the work before it, before that has ended, or only once
// they all fit on the GPU.
enum class Start : std::uint8_t { in_turn, early, cooperative };

template <class... Parameters, class... Arguments>
[[nodiscard]] cudaError_t try_launch(void (*kernel)(Parameters...), Shape shape, Start start,
                                     cudaStream_t stream, const Arguments&... arguments) {
  cudaLaunchAttribute attribute{};
  if (start == Start::early) {
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
  } else {
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
  }
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(shape.blocks);
  config.blockDim = dim3(shape.threads);
  config.stream = stream;
  config.attrs = &attribute;
  config.numAttrs = start == Start::in_turn ? 0 : 1;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), Shape shape, Start start, cudaStream_t stream,
            const Arguments&... arguments) {
  DOTBENCH_CUDA(try_launch(kernel, shape, start, stream, arguments...));
}

// Returns false, with nothing launched, if the stream's share of the card cannot hold the grid.
template <class... Parameters, class... Arguments>
bool launch_if_resident(void (*kernel)(Parameters...), Shape shape, cudaStream_t stream,
                        const Arguments&... arguments) {
  const cudaError_t cooperative_launch =
      try_launch(kernel, shape, Start::cooperative, stream, arguments...);
  if (cooperative_launch == cudaErrorCooperativeLaunchTooLarge) {
    cudaGetLastError();  // The caller must not find this refusal later.
    return false;
  }
  DOTBENCH_CUDA(cooperative_launch);
  return true;
}

}  // namespace dotbench::detail
