// The GPU library's scatters, segmented sums and sparse products, and their floor.
#include <memory>

#include "gpu_modules.cuh"
#include "variants/gpu_entries.cuh"
#include "variants/ours/ragged_calls.hpp"

namespace dotbench::bench {
namespace {

// Each call gets one of just its size. The last is kept, so that no test frees memory just before
// the timing.
struct LastWorkspace {
  explicit LastWorkspace(Device& /*device*/) {}
  std::array<Index, 3> size = {};
  std::shared_ptr<gpu::Workspace> workspace;
};

std::shared_ptr<gpu::Workspace> workspace_for(const Call& call, CudaDevice& device) {
  LastWorkspace& last = device.shared<LastWorkspace>();
  const std::array size = {row_count(call), call.index.outputs, row_width(call)};
  if (!last.workspace || size != last.size) {
    last.workspace.reset();
    last.workspace = std::make_shared<gpu::Workspace>(size[0], size[1], size[2]);
    last.size = size;
  }
  return last.workspace;
}

Kernel prepare_library(const Call& call, CudaDevice& device, bool is_exact) {
  const std::shared_ptr<gpu::Workspace> room = workspace_for(call, device);
  const cudaStream_t stream = device.cuda_stream();
  Kernel kernel{nullptr, ragged_model(call, is_exact)};
  if (is_exact) {
    kernel.run = bind_ragged(
        call, [=](const auto&... all) { gpu::exact_scatter_add(all..., *room, stream); },
        [=](const auto&... all) { gpu::exact_segment_sum(all..., *room, stream); },
        [=](const auto&... all) { gpu::exact_spmv(all..., *room, stream); });
  } else {
    kernel.run = bind_ragged(
        call, [=](const auto&... all) { gpu::scatter_add(all..., *room, stream); },
        [=](const auto&... all) { gpu::segment_sum(all..., *room, stream); },
        [=](const auto&... all) { gpu::spmv(all..., *room, stream); });
    // As a float atomic does.
    kernel.model.flushes_subnormals =
        named(call.op) == Op::scatter && kernel.model.result == Scalar::f32;
  }
  kernel.inspect = [=] {
    const bool fell_back = room->check(stream) > 0;
    return !is_exact ? "" : fell_back ? kFallbackPath : kFastPath;
  };
  return kernel;
}

constexpr int kReadThreads = 256;
constexpr int kLoadsInFlight = 4;
constexpr Index kPacksPerBlock = kReadThreads * kLoadsInFlight;

// The whole 16-byte words of each span. Its blocks follow those of the one before.
struct Packed {
  const uint4* first[4];
  Index count[4];
};

__global__ void read_spans(Packed spans, unsigned* never) {
  Index block = blockIdx.x;
  unsigned seen = 0;
#pragma unroll
  for (int s = 0; s < 4; ++s) {
    const Index blocks = detail::divide_up(spans.count[s], kPacksPerBlock);
    if (block >= 0 && block < blocks) {
#pragma unroll
      for (int load = 0; load < kLoadsInFlight; ++load) {
        const Index i = block * kPacksPerBlock + load * kReadThreads + threadIdx.x;
        const uint4 pack = i < spans.count[s] ? __ldcs(spans.first[s] + i) : uint4{};
        seen ^= pack.x ^ pack.y ^ pack.z ^ pack.w;
      }
    }
    block -= blocks;
  }
  if (seen == 0x9e3779b9) *never = seen;
}

Kernel prepare_read(const Call& call, Device& device) {
  Packed packed{};
  Index blocks = 0;
  int s = 0;
  for (const Span& span : spans_of(call)) {
    const auto address = reinterpret_cast<std::uintptr_t>(span.first);
    packed.first[s] = reinterpret_cast<const uint4*>(address - address % sizeof(uint4));
    packed.count[s] = span.bytes / static_cast<Index>(sizeof(uint4));
    blocks += detail::divide_up(packed.count[s++], kPacksPerBlock);
  }
  const detail::Shape shape{static_cast<int>(std::max<Index>(blocks, 1)), kReadThreads};
  const auto run = [=, never = device.allocate_reused(sizeof(unsigned)),
                    stream = as_cuda(device).cuda_stream()](void*) {
    detail::launch(read_spans, shape, detail::Start::in_turn, stream, packed,
                   static_cast<unsigned*>(never.get()));
  };
  return {run, any_order_model(call)};
}

}  // namespace

Variant with_gpu_ragged_library(Variant tuned_or_exact) {
  const bool is_exact = tuned_or_exact.correctly_rounded;
  if (!is_exact) tuned_or_exact.varies_in = Op::scatter;
  tuned_or_exact.scratch_bytes = [](const Call& call) -> std::size_t {
    if (!operation(call.op).is_ragged) return 0;
    return gpu::Workspace::bytes_for(row_count(call), call.index.outputs, row_width(call));
  };
  return with_ragged_sums(
      std::move(tuned_or_exact),
      [is_exact](const Call& call, Device& device) {
        return prepare_library(call, as_cuda(device), is_exact);
      },
      [](const Call& call) {
        return call.launch ? Refusal("chooses its own launch for many sums at once") : std::nullopt;
      });
}

Variant with_gpu_ragged_floor(Variant read) {
  return with_ragged_sums(std::move(read), prepare_read, refuse_gaps);
}

}  // namespace dotbench::bench
