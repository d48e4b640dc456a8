// `read`: the floor. It loads the same bytes as the operation, in one launch, and does no more.
#include "dotbench/gpu/read.cuh"
#include "variants/ours/gpu_library.cuh"

namespace dotbench::bench {
namespace {

template <class T>
Kernel bind_read(const Call& call, CudaDevice& device) {
  gpu::Scratch& scratch = device.shared<LibraryScratch>().scratch;
  const auto bind = [&](const auto& source) {
    const int blocks =
        call.launch ? call.launch->blocks : blocks_for(detail::Workload::read, source, scratch);
    return Kernel{
        [=, stream = device.cuda_stream()](void*) { detail::read(source, blocks, stream); },
        any_order_model(call)};
  };
  // A batch that is one run of memory is read fastest as a vector.
  if (call.is_batched() && !merges_to_vectors(call)) {
    const detail::Rows<T> rows = detail::batch_rows(call.x.view<T>(), call.y.view<T>());
    return with_row_sources(rows, detail::ScratchAccess::gpu(scratch), [&](const auto& sources) {
      return Kernel{
          [=, stream = device.cuda_stream()](void*) { detail::read_rows(sources, stream); },
          any_order_model(call)};
    });
  }
  if (operation(call.op).reads_y()) return with_summed_source<T>(call, scratch, bind);
  const View<T> x = detail::merge_dimensions(call.x.view<T>(), call.x.view<T>()).first;
  return detail::with_source<false>(x, x, false, bind);
}

// Only an element's size matters, so one type stands for each.
Kernel prepare_read(Call call, Device& device) {
  if (call.launch && call.launch->threads != detail::kBlockThreads) call.launch.reset();
  switch (size_of(call.type)) {
    case 2:
      return bind_read<Half>(call, as_cuda(device));
    case 4:
      return bind_read<float>(call, as_cuda(device));
    case 8:
      return bind_read<double>(call, as_cuda(device));
    default:
      return bind_read<Complex<double>>(call, as_cuda(device));
  }
}

}  // namespace

Variant read_variant() {
  Variant variant = gpu_variant("read", "loads only: the floor, never ranked");
  variant.role = Role::floor;
  variant.featured = true;
  variant.relevant = [](const Call& call) { return !call.is_gemm(); };
  variant.refuse = [](const Call& call) -> Refusal {
    if (call.is_gemm()) return "a matrix product is not bound by reading its inputs once";
    return std::nullopt;
  };
  variant.prepare = prepare_read;
  return variant;
}

}  // namespace dotbench::bench
