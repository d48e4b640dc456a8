// Binds sum, asum and nrm2 to the GPU library. Each rounding has a file of its own, so that they
// compile side by side.
#pragma once

#include "variants/ours/elements.hpp"
#include "variants/ours/gpu_library.cuh"

namespace dotbench::bench {

// The body of the public call of that name, planning included.
template <detail::Summand kSummand, detail::Rounding kRounding, class Out, class T>
Kernel::Run bind_elements(const View<T>& x, const Call& call, CudaDevice& device) {
  return [x, axis = call.axis, &scratch = device.shared<LibraryScratch>().scratch,
          stream = device.cuda_stream()](void* to) {
    Out* const result = static_cast<Out*>(to);
    if (axis) return detail::reduce_axis<kSummand, kRounding>(x, *axis, result, scratch, stream);
    detail::reduce_view<kSummand, kRounding>(x, result, scratch, stream);
  };
}

}  // namespace dotbench::bench
