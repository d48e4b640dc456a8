// Runs a call that a program made to cuBLAS, and delivers its result as cuBLAS would.
#include <cstring>
#include <map>
#include <vector>

#include "cublas_result.cuh"
#include "gpu.hpp"
#include "with_scratch.cuh"

namespace dotbench::c {
namespace {

struct Shared {
  std::mutex mutex;
  std::map<CUdevice, Id> first_contexts;
  std::map<Id, std::vector<void*>> free_host_results;  // By context.
};

// Never destroyed: a program may call cuBLAS as it exits.
Shared& shared() {
  static Shared& all = *new Shared;
  return all;
}

bool is_primary(CUcontext context, CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  DOTBENCH_DRIVER(cuDevicePrimaryCtxGetState, device, &flags, &active);
  if (active == 0) return false;
  CUcontext primary = nullptr;
  DOTBENCH_DRIVER(cuDevicePrimaryCtxRetain, &primary, device);
  DOTBENCH_DRIVER(cuDevicePrimaryCtxRelease, device);
  return context == primary;
}

// A program that manages contexts itself may end one at any time, and with it our memory.
void require_first_primary_context(const Context& context) {
  thread_local Id accepted = ~0ULL;
  if (context.id == accepted) return;
  CUdevice device = 0;
  DOTBENCH_DRIVER(cuCtxGetDevice, &device);
  if (!is_primary(context.handle, device))
    refuse("the current context is not the GPU's primary one");
  const std::lock_guard lock(shared().mutex);
  if (shared().first_contexts.emplace(device, context.id).first->second != context.id) {
    refuse("the GPU was reset");
  }
  accepted = context.id;
}

// Host memory that a kernel can write, which spares the result a copy.
class HostResult {
 public:
  explicit HostResult(const Context& context) : context_(context.id) {
    const std::lock_guard lock(shared().mutex);
    auto& free = shared().free_host_results[context_];
    if (free.empty()) free.push_back(allocate());
    memory_ = free.back();
    free.pop_back();
  }
  HostResult(const HostResult&) = delete;
  ~HostResult() {
    const std::lock_guard lock(shared().mutex);
    shared().free_host_results[context_].push_back(memory_);
  }

  void* get() const { return memory_; }

 private:
  // In relaxed mode, so as not to spoil another thread's capture.
  static void* allocate() {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    DOTBENCH_CUDA(cudaThreadExchangeStreamCaptureMode(&mode));
    void* memory = nullptr;
    const cudaError_t allocation =
        cudaHostAlloc(&memory, sizeof(Complex<double>), cudaHostAllocMapped);
    DOTBENCH_CUDA(cudaThreadExchangeStreamCaptureMode(&mode));
    DOTBENCH_CUDA(allocation);
    return memory;
  }

  Id context_;
  void* memory_ = nullptr;
};

void enqueue_into(void* result, Step step, const CublasCall& call, const Context& context) {
  const int type = call.blas.type;
  const auto stream = static_cast<cudaStream_t>(call.stream);
  const bool converted = call.blas.operation == DOTBENCH_IAMAX ||
                         call.result_type != dotbench_result_type(call.blas.operation, type);
  with_scratch(context, stream, [&](OwnScratch& space) {
    step.result = converted ? space.staged_result() : result;
    launch_step(step, type, space, stream);
    if (converted)
      convert_result(step, call.blas.operation, type, call.result_type, result, stream);
  });
}

}  // namespace

void run_as_cublas(const Step& step, const CublasCall& call) {
  const dotbench_options options{call.exact, DOTBENCH_GPU, 0, DOTBENCH_CURRENT_GPU, call.stream};
  on_gpu(options, [&](const Context& context, cudaStream_t stream) {
    require_first_primary_context(context);
    if (!call.result_on_host) return enqueue_into(call.result, step, call, context);

    if (is_captured(stream)) refuse("a result for the host cannot be captured");
    cudaPointerAttributes place{};
    DOTBENCH_CUDA(cudaPointerGetAttributes(&place, call.result));
    if (place.type == cudaMemoryTypeDevice)
      refuse("host pointer mode, but the result is on the GPU");
    const HostResult result(context);
    enqueue_into(result.get(), step, call, context);
    DOTBENCH_CUDA(cudaStreamSynchronize(stream));
    std::memcpy(call.result, result.get(), size_of(call.result_type));
  });
}

}  // namespace dotbench::c
