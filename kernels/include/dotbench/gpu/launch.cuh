// A checked launch. Unlike cudaGetLastError(), it does not report the caller's earlier errors.
#pragma once

#include <cstdint>

#include "dotbench/core/launch_plan.hpp"
#include "dotbench/gpu/error.cuh"

namespace dotbench::detail {

// When a kernel's blocks may start: after the work before it, or before that has ended.
enum class Start : std::uint8_t { in_turn, early };

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), Shape shape, Start start, cudaStream_t stream,
            const Arguments&... arguments) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(shape.blocks);
  config.blockDim = dim3(shape.threads);
  config.stream = stream;
  config.attrs = &early;
  config.numAttrs = start == Start::early ? 1 : 0;
  DOTBENCH_CUDA(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace dotbench::detail
