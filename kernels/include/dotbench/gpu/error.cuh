// Turns a failed CUDA call into an exception that says where.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace dotbench {

class CudaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

[[noreturn]] inline void throw_cuda_error(const char* expression, const char* cause,
                                          const std::string& path, int line) {
  throw CudaError(path.substr(path.find_last_of('/') + 1) + ":" + std::to_string(line) + ": " +
                  expression + ": " + cause);
}

inline void check_cuda(cudaError_t status, const char* expression, const char* path, int line) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Reported once, here, and not again by the next launch.
  throw_cuda_error(expression, cudaGetErrorString(status), path, line);
}

}  // namespace detail
}  // namespace dotbench

#define DOTBENCH_CUDA(call) ::dotbench::detail::check_cuda((call), #call, __FILE__, __LINE__)
