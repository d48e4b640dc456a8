#include <cstdio>
#include <dotbench/gpu.cuh>
#include <stdexcept>

__device__ double x[] = {1e100, 3, -1e100};
__device__ double y[] = {1, 2, 1};
__device__ double result;

template <class Symbol>
double* address_of(const Symbol& symbol) {
  void* address = nullptr;
  if (cudaGetSymbolAddress(&address, symbol) != cudaSuccess) throw std::runtime_error("no symbol");
  return static_cast<double*>(address);
}

int main() {
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess) return std::puts("no GPU") < 0;
  dotbench::gpu::Scratch scratch;
  dotbench::gpu::exact_dot(dotbench::View(address_of(x), 3), dotbench::View(address_of(y), 3),
                           address_of(result), scratch, cudaStreamLegacy);
  double value = 0;
  if (cudaMemcpyFromSymbol(&value, result, sizeof value) != cudaSuccess) return 1;
  std::printf("%g\n", value);
}
