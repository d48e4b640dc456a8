// The device memory that one call at a time may use.
#pragma once

#include <future>

#include "context.cuh"
#include "dotbench/gpu/scratch.cuh"

namespace dotbench::c {

class OwnScratch {
 public:
  OwnScratch() {
    Words* words = nullptr;
    DOTBENCH_CUDA(cudaMalloc(&words, sizeof *words));
    words_.reset(words);
    DOTBENCH_CUDA(cudaMemsetAsync(words, 0, sizeof *words, cudaStreamPerThread));
    DOTBENCH_CUDA(cudaStreamSynchronize(cudaStreamPerThread));
  }

  // For a result that a second kernel converts.
  void* staged_result() const { return &words_->staged_result; }
  // Not zero while a call in a graph uses this scratch.
  unsigned* lock() const { return &words_->lock; }

  gpu::Scratch scratch;

 private:
  struct Words {
    Index staged_result;
    unsigned lock;
  };

  std::unique_ptr<Words, cudaError_t (*)(void*)> words_{nullptr, cudaFree};
};

// Allocating or waiting would spoil any capture that is under way. Another thread may do both in
// relaxed mode, on a default stream of its own.
template <class Work>
auto outside_captures(const Context& context, const Work& work) {
  const auto relaxed = [&] {
    DOTBENCH_DRIVER(cuCtxSetCurrent, context.handle);
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    DOTBENCH_CUDA(cudaThreadExchangeStreamCaptureMode(&mode));
    return work();
  };
  return std::async(std::launch::async, relaxed).get();
}

}  // namespace dotbench::c
