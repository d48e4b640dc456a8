// `exact`: the library's correctly rounded sums.
#include "variants/gpu_skeleton.cuh"

namespace dotbench::bench {

Variant exact_variant() {
  Variant variant = gpu_variant("exact", "ours: the exact sum of the exact products, rounded once");
  variant.featured = variant.repeatable = variant.correctly_rounded = variant.takes_launch = true;
  variant.relevant = [](const Call& call) { return !is_search(call) && call.op != Op::gemm; };
  variant.refuse = [](const Call& call) -> Refusal {
    if (is_search(call)) return "a search has nothing to round";
    return refuse_skeleton_launch(call);
  };
  variant.prepare = [](const Call& call, Device& device) {
    Kernel kernel = bind_sum<detail::ProvenDot>(call, as_cuda(device));
    kernel.promise.summation = Summation::correctly_rounded;
    kernel.inspect = [&device] { return fell_back(as_cuda(device)) ? "fallback" : "fast"; };
    return kernel;
  };
  return variant;
}

}  // namespace dotbench::bench
