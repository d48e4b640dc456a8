#include <cublas_v2.h>
#include <gtest/gtest.h>

#include <memory>

#include "dots.hpp"

// Without a workspace of its own, a handle would put allocations in the graph.
Dot make_dot(bool /*exact*/) {
  constexpr std::size_t kWorkspaceBytes = 4 << 20;
  cublasHandle_t made = nullptr;
  void* memory = nullptr;
  EXPECT_EQ(cublasCreate(&made), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(cublasSetPointerMode(made, CUBLAS_POINTER_MODE_DEVICE), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(cudaMalloc(&memory, kWorkspaceBytes), cudaSuccess);
  const std::shared_ptr<cublasContext> handle(made, cublasDestroy);
  const std::shared_ptr<void> workspace(memory, cudaFree);
  return [=](cudaStream_t stream, int n, const float* x, const float* y, float* result) {
    EXPECT_EQ(cublasSetStream(handle.get(), stream), CUBLAS_STATUS_SUCCESS);
    EXPECT_EQ(cublasSetWorkspace(handle.get(), workspace.get(), kWorkspaceBytes),
              CUBLAS_STATUS_SUCCESS);
    EXPECT_EQ(cublasSdot(handle.get(), n, x, 1, y, 1, result), CUBLAS_STATUS_SUCCESS);
  };
}
