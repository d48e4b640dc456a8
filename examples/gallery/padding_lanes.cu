// The lanes past the end of the last tile are filled with 1, which leaves a product as it is, but
// not a sum. Each of them adds 1 to the result. The fix fills them with 0.
#include <dotbench/kernel.hpp>

constexpr int kLanes = 128;

template <bool kFixed>
__global__ void dot(const float* x, const float* y, std::int64_t n, float* sum) {
  constexpr float kPadding = kFixed ? 0 : 1;
  __shared__ float total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  float mine = 0;
  for (std::int64_t tile = 0; tile < n; tile += kLanes) {
    const std::int64_t i = tile + threadIdx.x;
    mine += i < n ? x[i] * y[i] : kPadding;
  }
  atomicAdd(&total, mine);
  __syncthreads();
  if (threadIdx.x == 0) *sum = total;
}

template <bool kFixed>
void launch(const dotbench::KernelCall<float>& call) {
  dot<kFixed><<<1, kLanes, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}
DOTBENCH_KERNEL("padding_lanes", launch<false>);
DOTBENCH_KERNEL("padding_lanes_fixed", launch<true>);
