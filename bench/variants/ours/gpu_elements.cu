// Binds the sums over one view, and the statistics, to the GPU library.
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
Kernel::Run bind_statistic(const Call& call, CudaDevice& device) {
  const View<T> y = call.y.view<T>();
  switch (call.op) {
    case Op::var:
      return bind_public<T, Result<T>>(
          call, device, [ddof = call.ddof](auto&&... all) { gpu::var(all..., ddof); });
    case Op::cosine:
      return bind_public<T, Result<T>>(
          call, device, [y](const View<T>& x, auto&&... rest) { gpu::cosine(x, y, rest...); });
    case Op::sqdist:
      return bind_public<T, Result<T>>(
          call, device, [y](const View<T>& x, auto&&... rest) { gpu::sqdist(x, y, rest...); });
    default:
      fail_without_call(call);
  }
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
      if constexpr (!detail::kIsComplex<T>) return bind_statistic<T>(call, device);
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
    case Op::mean:
      return bind_public<T, Result<T>>(call, device,
                                       [](auto&&... all) { gpu::exact_mean(all...); });
    default:
      fail_without_call(call);
  }
}

template <bool kPair, class T>
Index elements_depth(const View<T>& x, const View<T>& y, std::optional<int> axis,
                     const gpu::Scratch& scratch) {
  if (axis) {
    const auto lines = detail::lines_along(x, y, *axis);
    return rows_depth<kPair>(detail::Rows<T>{lines.first.first, lines.second.first,
                                             lines.first.starts, lines.second.starts},
                             scratch);
  }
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
