// What every GPU call does around its launches.
#pragma once

#include "failure.hpp"
#include "graph_scratch.cuh"
#include "step.hpp"
#include "stream_scratch.cuh"
#include "types.hpp"

namespace dotbench::c {

// In gpu_step.cuh, which would compile every kernel again.
template <class T>
void run_on_gpu(const Step& step, gpu::Scratch& scratch, cudaStream_t stream);

inline void launch_step(const Step& step, int type, OwnScratch& space, cudaStream_t stream) {
  with_element(type,
               [&](auto element) { run_on_gpu<decltype(element)>(step, space.scratch, stream); });
}

inline bool is_captured(cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  DOTBENCH_CUDA(cudaStreamIsCapturing(stream, &capture));
  return capture != cudaStreamCaptureStatusNone;
}

// Calls `use` with a scratch that nothing else is using when the work that it queues runs.
// `context` must be current.
template <class Use>
void with_scratch(const Context& context, cudaStream_t stream, const Use& use) {
  if (is_captured(stream)) return capture_with_scratch(context, stream, use);
  StreamSlot& slot = stream_slot(context, stream);
  const std::lock_guard lock(slot.mutex);
  if (slot.last_use != nullptr) DOTBENCH_CUDA(cudaStreamWaitEvent(stream, slot.last_use));
  use(*slot.space);
  if (slot.last_use != nullptr) DOTBENCH_CUDA(cudaEventRecord(slot.last_use, stream));
}

// Calls `work` with the context and the stream that the options name.
template <class Work>
void on_gpu(const dotbench_options& options, const Work& work) {
  try {
    const CurrentGpu current(options.gpu);
    work(current.context(), static_cast<cudaStream_t>(options.stream));
  } catch (const CudaError& error) {
    throw Failure(DOTBENCH_CUDA_ERROR, error.what());
  }
}

}  // namespace dotbench::c
