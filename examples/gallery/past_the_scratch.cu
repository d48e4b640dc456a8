// It asks for its scratch in elements where bytes are meant, and writes past the end. Its own
// result is right: the harm is to whatever lies there.
#include <dotbench/kernel.hpp>

#include "block_sum.cuh"

constexpr int kParts = 8;

__global__ void add_part(const float* x, const float* y, std::int64_t n, float* sums) {
  const std::int64_t first = n * blockIdx.x / kParts;
  const std::int64_t end = n * (blockIdx.x + 1) / kParts;
  const float sum = block_dot(x + first, y + first, end - first);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

__global__ void add_sums(const float* sums, float* sum) {
  float total = 0;
  for (int part = 0; part < kParts; ++part) total += sums[part];
  *sum = total;
}

void launch(const dotbench::KernelCall<float>& call) {
  auto* sums = static_cast<float*>(call.scratch);
  add_part<<<kParts, kThreads, 0, call.stream>>>(call.x, call.y, call.n, sums);
  add_sums<<<1, 1, 0, call.stream>>>(sums, call.result);
}
DOTBENCH_KERNEL("past_the_scratch", launch).scratch(kParts);
DOTBENCH_KERNEL("past_the_scratch_fixed", launch).scratch(kParts * sizeof(float));
