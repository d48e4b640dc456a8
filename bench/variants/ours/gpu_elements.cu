// Binds sum, asum and nrm2 to the GPU library.
#include "variants/ours/elements.hpp"
#include "variants/ours/gpu_library.cuh"

namespace dotbench::bench {
namespace {

// The public call of that name, which is compiled in a module.
template <detail::Summand kSummand, detail::Rounding kRounding, class... Arguments>
void reduce_elements(Arguments&&... arguments) {
  using detail::Summand;
  if constexpr (kRounding == detail::Rounding::plain) {
    if constexpr (kSummand == Summand::value) gpu::sum(arguments...);
    if constexpr (kSummand == Summand::magnitude) gpu::asum(arguments...);
    if constexpr (kSummand == Summand::square) gpu::nrm2(arguments...);
  } else {
    if constexpr (kSummand == Summand::value) gpu::exact_sum(arguments...);
    if constexpr (kSummand == Summand::magnitude) gpu::exact_asum(arguments...);
    if constexpr (kSummand == Summand::square) gpu::exact_nrm2(arguments...);
  }
}

template <detail::Summand kSummand, detail::Rounding kRounding, class Out, class T>
Kernel::Run bind_elements(const View<T>& x, const Call& call, CudaDevice& device) {
  return [x, axis = call.axis, &scratch = device.shared<LibraryScratch>().scratch,
          stream = device.cuda_stream()](void* to) {
    Out* const result = static_cast<Out*>(to);
    if (axis) return reduce_elements<kSummand, kRounding>(x, *axis, result, scratch, stream);
    reduce_elements<kSummand, kRounding>(x, result, scratch, stream);
  };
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
  return with_summand(call, [&](auto summand, const auto& x, auto out) {
    const Index depth = elements_depth(x, call.axis, device.shared<LibraryScratch>().scratch);
    return Kernel{bind_elements<summand, detail::Rounding::plain, decltype(out)>(x, call, device),
                  plain_elements_model(call, depth)};
  });
}

Kernel exact_elements(const Call& call, CudaDevice& device) {
  return with_summand(call, [&](auto summand, const auto& x, auto out) {
    return Kernel{bind_elements<summand, detail::Rounding::once, decltype(out)>(x, call, device),
                  exact_model(call)};
  });
}

}  // namespace dotbench::bench
