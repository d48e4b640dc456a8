#include "variants/ours/gpu_elements.cuh"

namespace dotbench::bench {
namespace {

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

}  // namespace dotbench::bench
