// The device memory through which the blocks of one call talk to each other.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <iterator>
#include <memory>
#include <string>

#include "dotbench/core/exact_sum.hpp"
#include "dotbench/core/launch_plan.hpp"
#include "dotbench/core/layout.hpp"
#include "dotbench/gpu/error.cuh"
#include "dotbench/ragged/fault.hpp"

namespace dotbench {
namespace detail {

using Word = unsigned long long;

// Kept until the host asks.
struct Report {
  Word expired;
  Word bad_index;  // The complement of its position.
  Word fallbacks;
  Word ragged_fault;  // A RaggedFault's code.
};

// Apart from the report, all zero between calls: each kernel clears what it used.
struct ScratchState {
  static constexpr int kSlotWords = 8;

  Word slots[kSlotWords * kSlots];
  Word verdicts[kMaxBlocks];
  Word digits[2][ExactSum<double>::kWords];
  unsigned arrivals[kMaxBlocks];
  Report report;
};

// What the driver said of a kernel on the scratch's device, kept because asking takes time.
struct KnownKernel {
  const void* kernel;
  bool has_wait;
};

struct ScratchAccess;

}  // namespace detail

namespace gpu {

// Made once, on the current device, and reused. It serves one call at a time, so give each stream
// its own.
class Scratch {
 public:
  Scratch() {
    int device = 0, major = 0, minor = 0;
    DOTBENCH_CUDA(cudaGetDevice(&device));
    DOTBENCH_CUDA(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
    DOTBENCH_CUDA(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device));
    DOTBENCH_CUDA(
        cudaDeviceGetAttribute(&gpu_.multiprocessors, cudaDevAttrMultiProcessorCount, device));
    gpu_.compute_capability = 10 * major + minor;
    int driver = 0;
    DOTBENCH_CUDA(cudaDriverGetVersion(&driver));
    gpu_.starts_early = major >= 9 && driver >= 12030;  // Before that, graphs have no such edge.
    int floats_per_double = 0;
    DOTBENCH_CUDA(cudaDeviceGetAttribute(&floats_per_double,
                                         cudaDevAttrSingleToDoublePrecisionPerfRatio, device));
    gpu_.slow_doubles = floats_per_double > detail::kMostFloatsPerDouble;
    detail::ScratchState* state = nullptr;
    DOTBENCH_CUDA(cudaMalloc(&state, sizeof *state));
    state_.reset(state);
    clear(cudaStreamPerThread);
  }

  // Waits for `stream`, and covers the calls since the last check. Throws LayoutError if a call
  // met an index out of range, and CudaError if a block gave up waiting for another; either way the
  // scratch is then ready for use again. Returns how many exact sums needed the fixed-point pass.
  Index check(cudaStream_t stream) {
    detail::Report report{};
    DOTBENCH_CUDA(
        cudaMemcpyAsync(&report, &state_->report, sizeof report, cudaMemcpyDeviceToHost, stream));
    DOTBENCH_CUDA(cudaStreamSynchronize(stream));
    if ((report.expired | report.bad_index | report.fallbacks | report.ragged_fault) != 0) {
      clear(stream);
    }
    if (report.expired != 0) {
      throw CudaError(
          "a block gave up waiting for another, so there is no result. Is one Scratch in use on "
          "two streams?");
    }
    if (report.bad_index != 0) {
      throw LayoutError("the index at position " + std::to_string(~report.bad_index) +
                        " points outside dimension 0 of y");
    }
    if (report.ragged_fault != 0) detail::RaggedFault::from_code(report.ragged_fault).raise();
    return static_cast<Index>(report.fallbacks);
  }

 private:
  friend struct detail::ScratchAccess;

  struct Free {
    // A destructor has nobody to tell, and a lasting error also fails the next call.
    void operator()(void* memory) const { static_cast<void>(cudaFree(memory)); }
  };

  void clear(cudaStream_t stream) {
    DOTBENCH_CUDA(cudaMemsetAsync(state_.get(), 0, sizeof *state_, stream));
    DOTBENCH_CUDA(cudaStreamSynchronize(stream));
  }

  std::unique_ptr<detail::ScratchState, Free> state_;
  detail::GpuTraits gpu_;
  detail::KnownKernel known_[61] = {};
};

}  // namespace gpu

namespace detail {

struct ScratchAccess {
  static ScratchState* state(gpu::Scratch& scratch) { return scratch.state_.get(); }
  static const GpuTraits& gpu(const gpu::Scratch& scratch) { return scratch.gpu_; }
  // To take the paths of another card, or to do without early starts.
  static GpuTraits& gpu(gpu::Scratch& scratch) { return scratch.gpu_; }
  // It may hold another kernel.
  static KnownKernel& place_for(gpu::Scratch& scratch, const void* kernel) {
    return scratch.known_[reinterpret_cast<std::uintptr_t>(kernel) % std::size(scratch.known_)];
  }
};

}  // namespace detail
}  // namespace dotbench
