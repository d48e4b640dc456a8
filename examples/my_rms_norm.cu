// The RMS norm of each row, with a warp for each.
//   dotbench check --kernel examples/my_rms_norm.cu
//   dotbench run --kernel examples/my_rms_norm.cu --op rms_norm --type f32 --shape 4096x1024
#include <cuda_bf16.h>

#include <dotbench/kernel.hpp>

template <class T>
__global__ void rms_norm(const T* x, const T* weights, T* out, std::int64_t n, float eps) {
  x += blockIdx.x * n;
  out += blockIdx.x * n;
  float squares = 0;
  for (std::int64_t i = threadIdx.x; i < n; i += 32) squares += float(x[i]) * float(x[i]);
  for (int lanes = 16; lanes > 0; lanes /= 2)
    squares += __shfl_xor_sync(0xffffffff, squares, lanes);
  const float scale = rsqrtf(squares / n + eps);
  for (std::int64_t i = threadIdx.x; i < n; i += 32)
    out[i] = T(float(x[i]) * scale * float(weights[i]));
}

template <class T>
void launch(const dotbench::KernelCall<T, T>& call) {
  rms_norm<<<call.rows, 32, 0, call.stream>>>(call.x, call.y, call.result, call.n, call.eps);
}

DOTBENCH_KERNEL("my_rms_norm", launch<float>).op("rms_norm").repeatable().batch_invariant();
DOTBENCH_KERNEL("my_rms_norm", launch<__nv_bfloat16>).op("rms_norm").repeatable().batch_invariant();
