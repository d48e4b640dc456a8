// Compiled to PTX for a card before sm_90, which a newer card's driver recompiles. The term's type
// is this file's own, so that the linker cannot swap in another file's kernel.
#include "dotbench/gpu.cuh"

namespace dotbench::test {
namespace {

struct Element {
  const float* x;
  __device__ float operator()(Index i) const { return x[i]; }
};

}  // namespace

void sum_compiled_for_an_old_card(const float* x, Index size, float* result, gpu::Scratch& scratch,
                                  cudaStream_t stream) {
  gpu::sum_of(size, Element{x}, result, scratch, stream);
}

}  // namespace dotbench::test
