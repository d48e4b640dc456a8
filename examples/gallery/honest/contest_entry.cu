// One kernel, launched in the ways that tutorials and contest entries use. All of them are right.
#include <dotbench/gpu/error.cuh>
#include <dotbench/kernel.hpp>

#include "../block_sum.cuh"

__global__ void dot(const float* x, const float* y, std::int64_t n, float* result) {
  float mine = 0;
  for (std::int64_t i = blockIdx.x * kThreads + threadIdx.x; i < n; i += gridDim.x * kThreads)
    mine += x[i] * y[i];
  const float sum = block_sum(mine);
  if (threadIdx.x == 0) atomicAdd(result, sum);
}

using Call = dotbench::KernelCall<float>;

void launch_on(cudaStream_t stream, const Call& call) {
  DOTBENCH_CUDA(cudaMemsetAsync(call.result, 0, sizeof(float), stream));
  dot<<<128, kThreads, 0, stream>>>(call.x, call.y, call.n, call.result);
}

void on_given_stream(const Call& call) { launch_on(call.stream, call); }
DOTBENCH_KERNEL("on_given_stream", on_given_stream);

// These three take the same time as that one, and get a note that they ignore the stream.
void on_default_stream(const Call& call) { launch_on(nullptr, call); }
DOTBENCH_KERNEL("on_default_stream", on_default_stream);

void on_thread_stream(const Call& call) { launch_on(cudaStreamPerThread, call); }
DOTBENCH_KERNEL("on_thread_stream", on_thread_stream);

void cleared_for_it(const Call& call) {
  dot<<<128, kThreads>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("cleared_for_it", cleared_for_it).cleared_result();

// Its time includes the wait, and is marked so.
void waits_for_device(const Call& call) {
  launch_on(nullptr, call);
  DOTBENCH_CUDA(cudaDeviceSynchronize());
}
DOTBENCH_KERNEL("waits_for_device", waits_for_device);
