// A checked launch. Unlike cudaGetLastError(), it does not report the caller's earlier errors.
#pragma once

#include "dotbench/core/launch_plan.hpp"
#include "dotbench/gpu/error.cuh"

namespace dotbench::detail {

template <class... Parameters, class... Arguments>
[[nodiscard]] cudaError_t try_launch(void (*kernel)(Parameters...), Shape shape, bool cooperative,
                                     cudaStream_t stream, const Arguments&... arguments) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeCooperative;
  attribute.val.cooperative = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(shape.blocks);
  config.blockDim = dim3(shape.threads);
  config.stream = stream;
  config.attrs = &attribute;
  config.numAttrs = cooperative ? 1 : 0;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), Shape shape, bool cooperative, cudaStream_t stream,
            const Arguments&... arguments) {
  DOTBENCH_CUDA(try_launch(kernel, shape, cooperative, stream, arguments...));
}

// Returns false, with nothing launched, if the stream's share of the card cannot hold the grid.
template <class... Parameters, class... Arguments>
bool launch_if_resident(void (*kernel)(Parameters...), Shape shape, cudaStream_t stream,
                        const Arguments&... arguments) {
  const cudaError_t cooperative_launch = try_launch(kernel, shape, true, stream, arguments...);
  if (cooperative_launch == cudaErrorCooperativeLaunchTooLarge) {
    cudaGetLastError();  // The caller must not find this refusal later.
    return false;
  }
  DOTBENCH_CUDA(cooperative_launch);
  return true;
}

}  // namespace dotbench::detail
