// A stream beside the caller's, and the way to make one stream wait for another.
#pragma once

#include <dotbench/gpu/error.cuh>

class SecondStream {
 public:
  // Made at the first call, and kept until the process ends.
  static const SecondStream& instance() {
    static const SecondStream second;
    return second;
  }

  cudaStream_t get() const { return stream_; }
  // What is queued here from now on waits for what `caller` holds.
  void fork_from(cudaStream_t caller) const { order(caller, stream_); }
  // What is queued on `caller` from now on waits for what this stream holds.
  void join_into(cudaStream_t caller) const { order(stream_, caller); }

 private:
  SecondStream() {
    DOTBENCH_CUDA(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    DOTBENCH_CUDA(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
  }

  void order(cudaStream_t first, cudaStream_t then) const {
    DOTBENCH_CUDA(cudaEventRecord(event_, first));
    DOTBENCH_CUDA(cudaStreamWaitEvent(then, event_));
  }

  cudaStream_t stream_ = nullptr;
  cudaEvent_t event_ = nullptr;
};
