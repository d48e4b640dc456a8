// A checked launch. Unlike cudaGetLastError(), it does not report the caller's earlier errors.
#pragma once

#include "dotbench/core/launch_plan.hpp"
#include "dotbench/gpu/error.cuh"

namespace dotbench::detail {

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), Shape shape, bool cooperative, cudaStream_t stream,
            const Arguments&... arguments) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeCooperative;
  attribute.val.cooperative = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(shape.blocks);
  config.blockDim = dim3(shape.threads);
  config.stream = stream;
  config.attrs = &attribute;
  config.numAttrs = cooperative ? 1 : 0;
  DOTBENCH_CUDA(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace dotbench::detail
