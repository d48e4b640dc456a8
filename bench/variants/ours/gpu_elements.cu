// Binds the sums over one view, and the statistics, to the GPU library.
#include "variants/ours/gpu_library.cuh"

namespace dotbench::bench {
namespace {

template <class T>
struct BindOnGpu {
  const Call& call;
  CudaDevice& device;

  template <class Out, class Reduce>
  Kernel::Run operator()(Out /*type*/, Reduce reduce) const {
    return [reduce, x = call.x.view<T>(), axis = call.axis,
            &scratch = device.shared<LibraryScratch>().scratch,
            stream = device.cuda_stream()](void* to) {
      Out* const result = static_cast<Out*>(to);
      if (axis) return reduce(x, *axis, result, scratch, stream);
      reduce(x, result, scratch, stream);
    };
  }
};

template <class T>
Kernel::Run bind_tuned(const Call& call, CudaDevice& device) {
  const BindOnGpu<T> bind{call, device};
  if constexpr (!detail::kIsComplex<T>) {
    if (call.op == Op::var)
      return bind(Result<T>{}, [ddof = call.ddof](auto&&... all) { gpu::var(all..., ddof); });
    if (operation(call.op).reads_y)
      return bind_pairs<T>(
          call, bind, [](auto&&... all) { gpu::cosine(all...); },
          [](auto&&... all) { gpu::sqdist(all...); });
  }
  return bind_sums<T>(
      call, bind, [](auto&&... all) { gpu::sum(all...); }, [](auto&&... all) { gpu::asum(all...); },
      [](auto&&... all) { gpu::nrm2(all...); }, [](auto&&... all) { gpu::mean(all...); });
}

template <class T>
Kernel::Run bind_exact(const Call& call, CudaDevice& device) {
  return bind_sums<T>(
      call, BindOnGpu<T>{call, device}, [](auto&&... all) { gpu::exact_sum(all...); },
      [](auto&&... all) { gpu::exact_asum(all...); },
      [](auto&&... all) { gpu::exact_nrm2(all...); },
      [](auto&&... all) { gpu::exact_mean(all...); });
}

template <bool kPair, class T>
Index elements_depth(const View<T>& x, const View<T>& y, std::optional<int> axis,
                     const gpu::Scratch& scratch) {
  if (axis) return rows_depth<kPair>(detail::rows_along(x, y, *axis), scratch);
  const auto merged = detail::merge_dimensions(x, y);
  return detail::with_source<kPair>(merged.first, merged.second, false, [&](const auto& source) {
    return whole_depth(source, scratch);
  });
}

}  // namespace

Kernel tuned_elements(const Call& call, CudaDevice& device) {
  return with_element_type(call.type, [&](auto element) {
    using T = decltype(element);
    const View<T> x = call.x.view<T>();
    const gpu::Scratch& scratch = device.shared<LibraryScratch>().scratch;
    const Index depth = operation(call.op).reads_y
                            ? elements_depth<true>(x, call.y.view<T>(), call.axis, scratch)
                            : elements_depth<false>(x, x, call.axis, scratch);
    return Kernel{bind_tuned<T>(call, device), plain_elements_model(call, depth)};
  });
}

Kernel exact_elements(const Call& call, CudaDevice& device) {
  return with_element_type(call.type, [&](auto element) {
    return Kernel{bind_exact<decltype(element)>(call, device), exact_model(call)};
  });
}

}  // namespace dotbench::bench
