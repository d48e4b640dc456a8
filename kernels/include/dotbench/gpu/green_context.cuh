// How much of the card a stream may use. The driver refuses a cooperative grid that its green
// context cannot hold, but not during a capture: that graph is accepted and never finishes.
#pragma once

#include <cuda.h>

#include "dotbench/gpu/error.cuh"

namespace dotbench::detail {

#if CUDA_VERSION >= 12050

// Null if the driver is too old. Looked up, so that a program need not link the driver.
template <class Function>
Function* driver_function(const char* name) {
  constexpr int kVersion = 12050;
  int installed = 0;
  DOTBENCH_CUDA(cudaDriverGetVersion(&installed));
  if (installed < kVersion) return nullptr;
  void* address = nullptr;
  DOTBENCH_CUDA(cudaGetDriverEntryPointByVersion(name, &address, kVersion, cudaEnableDefault));
  return reinterpret_cast<Function*>(address);
}

// Where the driver cannot say, the whole card. The launch that follows reports a bad stream.
inline int multiprocessors_of(cudaStream_t stream, int whole_card) {
  static const auto context_of =
      driver_function<decltype(cuStreamGetGreenCtx)>("cuStreamGetGreenCtx");
  static const auto resource_of =
      driver_function<decltype(cuGreenCtxGetDevResource)>("cuGreenCtxGetDevResource");
  if (context_of == nullptr || resource_of == nullptr) return whole_card;
  CUgreenCtx context = nullptr;
  if (context_of(stream, &context) != CUDA_SUCCESS || context == nullptr) return whole_card;
  CUdevResource share{};
  if (resource_of(context, &share, CU_DEV_RESOURCE_TYPE_SM) != CUDA_SUCCESS) return whole_card;
  return static_cast<int>(share.sm.smCount);
}

#else

inline int multiprocessors_of(cudaStream_t /*stream*/, int whole_card) { return whole_card; }

#endif

}  // namespace dotbench::detail
