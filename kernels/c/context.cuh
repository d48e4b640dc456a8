// Which CUDA context a call runs in. Only the driver knows of contexts.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <string>

#include "dotbench/dotbench.h"
#include "dotbench/gpu/error.cuh"

// The driver is loaded by now, but must not be linked. It knows each function by its expanded name.
#define DOTBENCH_TEXT(name) #name
#define DOTBENCH_DRIVER(function, ...)                                                \
  do {                                                                                \
    static const auto found = in_driver<decltype(function)>(DOTBENCH_TEXT(function)); \
    if (found(__VA_ARGS__) != CUDA_SUCCESS) throw CudaError(#function " failed");     \
  } while (false)

namespace dotbench::c {

template <class Function>
Function* in_driver(const char* name) {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* const address = driver != nullptr ? dlsym(driver, name) : nullptr;
  if (address == nullptr) throw CudaError(std::string("the driver has no ") + name);
  return reinterpret_cast<Function*>(address);
}

// An ID names one context or stream for the life of the process, where a handle is reused.
using Id = unsigned long long;

struct Context {
  CUcontext handle = nullptr;
  Id id = 0;  // A reset of the GPU changes it.
};

// Makes a GPU the thread's current one for a while.
class CurrentGpu {
 public:
  explicit CurrentGpu(int wanted) {
    int device = 0;
    DOTBENCH_CUDA(cudaGetDevice(&device));
    DOTBENCH_DRIVER(cuCtxGetCurrent, &previous_);
    if (previous_ == nullptr) device = 0;  // Our runtime still remembers the last call's.
    const int number = wanted == DOTBENCH_CURRENT_GPU ? device : wanted;
    switched_ = number != device;
    if (switched_ || previous_ == nullptr) DOTBENCH_CUDA(cudaSetDevice(number));
  }
  CurrentGpu(const CurrentGpu&) = delete;

  // Not cudaSetDevice, which would create a context on GPU 0 for a thread that had none.
  ~CurrentGpu() {
    try {
      if (switched_) DOTBENCH_DRIVER(cuCtxSetCurrent, previous_);
    } catch (const CudaError&) {
      // A destructor has nobody to tell, and a lasting error also fails the next call.
    }
  }

  Context context() const {
    Context context;
    DOTBENCH_DRIVER(cuCtxGetCurrent, &context.handle);
    DOTBENCH_DRIVER(cuCtxGetId, context.handle, &context.id);
    return context;
  }

 private:
  CUcontext previous_ = nullptr;
  bool switched_ = false;
};

}  // namespace dotbench::c
