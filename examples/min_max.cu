// A reduction of your own: the least and the greatest element, in one pass.
//
//   nvcc -std=c++17 -arch=native -I kernels/include examples/min_max.cu -o min_max && ./min_max
#include <cmath>
#include <cstdio>
#include <dotbench/gpu.cuh>

struct Range {
  float least = INFINITY, greatest = -INFINITY;

  __host__ __device__ void add(float x) { merge({x, x}); }
  __host__ __device__ void merge(const Range& other) {
    least = fminf(least, other.least);
    greatest = fmaxf(greatest, other.greatest);
  }
  __host__ __device__ Range finish() const { return *this; }
};

__device__ float matrix[2][3] = {{3, 1, 4}, {1.5, 9, 2.5}};
__device__ Range ranges[4];

int main() try {
  float* d_matrix = nullptr;
  Range* d_ranges = nullptr;
  DOTBENCH_CUDA(cudaGetSymbolAddress(reinterpret_cast<void**>(&d_matrix), matrix));
  DOTBENCH_CUDA(cudaGetSymbolAddress(reinterpret_cast<void**>(&d_ranges), ranges));

  dotbench::gpu::Scratch scratch;
  const dotbench::View x(d_matrix, /*capacity=*/6, /*offset=*/0, {2, 3}, {3, 1});
  dotbench::gpu::reduce<Range>(x, d_ranges, scratch, nullptr);
  dotbench::gpu::reduce<Range>(x, /*axis=*/0, d_ranges + 1, scratch, nullptr);

  Range found[4];
  DOTBENCH_CUDA(cudaMemcpy(found, d_ranges, sizeof found, cudaMemcpyDeviceToHost));
  std::printf("all: %g to %g\n", found[0].least, found[0].greatest);
  for (int column = 1; column <= 3; ++column) {
    std::printf("column %d: %g to %g\n", column, found[column].least, found[column].greatest);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "min_max: %s\n", error.what());
  return 1;
}
