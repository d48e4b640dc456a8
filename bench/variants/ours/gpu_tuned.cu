// `tuned`: the library's plain sums and its searches. It and `exact` are one kernel with different
// accumulators: gpu/reduce.cuh, with reduce_rows.cuh and reduce_columns.cuh for many results. These
// ideas make it fast:
//
// - One launch, and nothing to clear. Each block stores its total, which also marks it as ready.
//   One more block, the collector, adds the totals in a fixed order. There is no atomic and no
//   fence, and the bits repeat.
// - A thread issues up to eight 16-byte loads before it uses the first.
// - The block size is a constant, and a short vector goes to a single block.
// - A column-major matrix, or two vectors that both run backwards, are read as plain vectors.
// - A call starts while the kernel before it ends.
// - A short row of a batch gets a few lanes, and a long one a block or several.
//
// It uses no thread block clusters, cache hints or bulk copies. On an H100 clusters help a little
// near 2^14 elements and slow every other size, hints change nothing, and bulk copies would need a
// second kernel.
#include "variants/ours/gpu_library.cuh"

namespace dotbench::bench {
namespace {

template <class T>
struct PlainCalls {
  using Accumulator = detail::PlainDot<T>;
  static constexpr auto dot = gpu::dot<T>, dotc = gpu::dotc<T>;
  static constexpr auto batched = gpu::batched<T>, gemm = gpu::gemm<T>;

  template <class... Arguments>
  static void gather(Arguments&&... arguments) {
    gpu::gather(arguments...);
  }
};

template <bool kLargest, class T>
Kernel bind_search(const Call& call, CudaDevice& device) {
  const View<T> x = call.x.view<T>();
  Kernel kernel;
  if (call.launch && x.size() > 0) {
    kernel = detail::with_source<false>(x, x, false, [&](const auto& source) {
      return bind_in_shape<detail::Extreme<T, kLargest>, false>(source, call, device);
    });
  } else {
    kernel.run = [x, stream = device.cuda_stream(),
                  scratch = &device.shared<LibraryScratch>().scratch](void* result) {
      (kLargest ? gpu::iamax<T> : gpu::iamin<T>)(x, static_cast<Index*>(result), *scratch, stream);
    };
  }
  kernel.model = {natural_scalar(call.type), Scalar::i64};
  return kernel;
}

Kernel bind_tuned(const Call& call, CudaDevice& device) {
  if (sums_elements(call)) return tuned_elements(call, device);
  if (!is_search(call)) return bind_sum<PlainCalls>(call, device);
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
  variant.uses_modules = variant.takes_several_axes = true;
  variant.ops = library_ops();
  variant.refuse = refuse_library_launch;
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
