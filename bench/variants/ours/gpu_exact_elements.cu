#include "variants/ours/gpu_elements.cuh"

namespace dotbench::bench {

Kernel exact_elements(const Call& call, CudaDevice& device) {
  return with_summand(call, [&](auto summand, const auto& x, auto out) {
    return Kernel{bind_elements<summand, detail::Rounding::once, decltype(out)>(x, call, device),
                  exact_model(call)};
  });
}

}  // namespace dotbench::bench
