// Binds the sums over one view to the GPU library.
#include "variants/ours/gpu_library.cuh"

namespace dotbench::bench {
namespace {

// `reduce` forwards to a public call, which is compiled in a module.
template <class T, class Out, class Reduce>
Kernel::Run bind_public(const Call& call, CudaDevice& device, Reduce reduce) {
  return [reduce, x = call.x.view<T>(), axis = call.axis,
          &scratch = device.shared<LibraryScratch>().scratch,
          stream = device.cuda_stream()](void* to) {
    Out* const result = static_cast<Out*>(to);
    if (axis) return reduce(x, *axis, result, scratch, stream);
    reduce(x, result, scratch, stream);
  };
}

template <class T>
Kernel::Run bind_tuned(const Call& call, CudaDevice& device) {
  switch (call.op) {
    case Op::sum:
      return bind_public<T, Result<T>>(call, device, [](auto&&... all) { gpu::sum(all...); });
    case Op::asum:
      return bind_public<T, detail::RealOf<T>>(call, device,
                                               [](auto&&... all) { gpu::asum(all...); });
    case Op::nrm2:
      return bind_public<T, detail::RealOf<T>>(call, device,
                                               [](auto&&... all) { gpu::nrm2(all...); });
    case Op::mean:
      return bind_public<T, Result<T>>(call, device, [](auto&&... all) { gpu::mean(all...); });
    default:
      fail_without_call(call);
  }
}

template <class T>
Kernel::Run bind_exact(const Call& call, CudaDevice& device) {
  switch (call.op) {
    case Op::sum:
      return bind_public<T, Result<T>>(call, device, [](auto&&... all) { gpu::exact_sum(all...); });
    case Op::asum:
      return bind_public<T, detail::RealOf<T>>(call, device,
                                               [](auto&&... all) { gpu::exact_asum(all...); });
    case Op::nrm2:
      return bind_public<T, detail::RealOf<T>>(call, device,
                                               [](auto&&... all) { gpu::exact_nrm2(all...); });
    default:
      fail_without_call(call);
  }
}

template <class T>
Index elements_depth(const View<T>& x, std::optional<int> axis, const gpu::Scratch& scratch) {
  if (axis) {
    const detail::Lines<T> lines = detail::lines_along(x, *axis);
    return rows_depth<false>(detail::Rows<T>{lines.first, lines.first, lines.starts, lines.starts},
                             scratch);
  }
  const View<T> merged = detail::merge_dimensions(x, x).first;
  return detail::with_source<false>(
      merged, merged, false, [&](const auto& source) { return whole_depth(source, scratch); });
}

}  // namespace

Kernel tuned_elements(const Call& call, CudaDevice& device) {
  return with_element_type(call.type, [&](auto element) {
    using T = decltype(element);
    const Index depth =
        elements_depth(call.x.view<T>(), call.axis, device.shared<LibraryScratch>().scratch);
    return Kernel{bind_tuned<T>(call, device), plain_elements_model(call, depth)};
  });
}

Kernel exact_elements(const Call& call, CudaDevice& device) {
  return with_element_type(call.type, [&](auto element) {
    return Kernel{bind_exact<decltype(element)>(call, device), exact_model(call)};
  });
}

}  // namespace dotbench::bench
