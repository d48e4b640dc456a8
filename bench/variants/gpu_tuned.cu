// `tuned`: the library's plain sums and its searches.
#include "variants/gpu_skeleton.cuh"

#ifdef DOTBENCH_SLOWED
#include "variants/gpu_slowed.cuh"
#endif

namespace dotbench::bench {
namespace {

template <bool kLargest, class T>
Kernel bind_search(const Call& call, CudaDevice& device) {
  const View<T> x = call.x.view<T>();
  Kernel kernel;
  if (call.launch && x.size() > 0) {
    kernel = detail::with_source<false>(x, x, false, [&](const auto& source) {
      return bind_reduction<detail::Extreme<T, kLargest>, false>(source, call, device);
    });
  } else {
    kernel.run = [x, result = static_cast<Index*>(call.result), stream = device.cuda_stream(),
                  scratch = &device.shared<SkeletonScratch>().scratch] {
      detail::find_extreme<kLargest>(x, result, *scratch, stream);
    };
  }
  kernel.promise = {natural_scalar(call.type), Scalar::i64};
  return kernel;
}

Kernel bind_tuned(const Call& call, CudaDevice& device) {
#ifdef DOTBENCH_SLOWED
  if (is_real_dot(call)) return bind_slowed(call, device);
#endif
  if (!is_search(call)) return bind_sum<detail::PlainDot>(call, device);
  return with_element_type(call.type, [&](auto element) {
    using T = decltype(element);
    return call.op == Op::iamax ? bind_search<true, T>(call, device)
                                : bind_search<false, T>(call, device);
  });
}

}  // namespace

Variant tuned_variant() {
  Variant variant =
      gpu_variant("tuned", "ours: one launch, wide loads, the same bits on every run");
  variant.featured = variant.repeatable = variant.takes_launch = true;
  variant.refuse = refuse_skeleton_launch;
  variant.prepare = [](const Call& call, Device& device) {
    Kernel kernel = bind_tuned(call, as_cuda(device));
    kernel.inspect = [&device] {
      fell_back(as_cuda(device));
      return std::string();
    };
    return kernel;
  };
  return variant;
}

}  // namespace dotbench::bench
