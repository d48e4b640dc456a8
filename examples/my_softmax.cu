// The softmax of each row, with a warp for each.
//   dotbench check --kernel examples/my_softmax.cu
//   dotbench run --kernel examples/my_softmax.cu --op softmax --type f32 --shape 4096x1024
#include <cuda_bf16.h>

#include <dotbench/kernel.hpp>

template <class T>
__global__ void softmax(const T* x, T* out, std::int64_t n) {
  x += blockIdx.x * n;
  out += blockIdx.x * n;
  float largest = -INFINITY;
  for (std::int64_t i = threadIdx.x; i < n; i += 32) largest = fmaxf(largest, float(x[i]));
  for (int lanes = 16; lanes > 0; lanes /= 2)
    largest = fmaxf(largest, __shfl_xor_sync(0xffffffff, largest, lanes));
  float sum = 0;
  for (std::int64_t i = threadIdx.x; i < n; i += 32) sum += __expf(float(x[i]) - largest);
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(0xffffffff, sum, lanes);
  for (std::int64_t i = threadIdx.x; i < n; i += 32)
    out[i] = T(__fdividef(__expf(float(x[i]) - largest), sum));
}

template <class T>
void launch(const dotbench::KernelCall<T, T>& call) {
  softmax<<<call.rows, 32, 0, call.stream>>>(call.x, call.result, call.n);
}

DOTBENCH_KERNEL("my_softmax", launch<float>).op("softmax").repeatable().batch_invariant();
DOTBENCH_KERNEL("my_softmax", launch<__nv_bfloat16>).op("softmax").repeatable().batch_invariant();
