// Binds a call to the library's reduction skeleton, for `tuned`, `exact` and `read`.
#pragma once

#include "dotbench/gpu.cuh"
#include "variants/gpu_entries.cuh"

namespace dotbench::bench {

struct SkeletonScratch {
  explicit SkeletonScratch(Device& /*device*/) {}
  gpu::Scratch scratch;
};

// Calls `use(source)` with the source of a dot or a gather.
template <class T, class Use>
Kernel with_summed_source(const Call& call, gpu::Scratch& scratch, Use&& use) {
  const View<T> x = call.x.view<T>();
  const View<T> y = call.y.view<T>();
  if (call.op != Op::gather) return detail::with_products(x, y, call.op == Op::dotc, use);
  const auto gather = [&](auto zero) {
    const View index(static_cast<const decltype(zero)*>(call.index.data), x.size());
    return use(detail::gathered(x, y, index, call.index.base, scratch));
  };
  return call.index.bits == 32 ? gather(std::int32_t{}) : gather(std::int64_t{});
}

inline bool has_rows(const Call& call) { return call.op == Op::batched || call.op == Op::gemm; }

inline Refusal refuse_skeleton_launch(const Call& call) {
  if (!call.launch) return std::nullopt;
  const auto [blocks, threads] = *call.launch;
  if (has_rows(call)) return "chooses its own launch for many dots at once";
  if (blocks > detail::kMaxBlocks) return "takes at most 4,096 blocks";
  if (threads % detail::kWarpSize != 0 || threads > detail::kMaxThreads) {
    return "needs whole warps, and at most 1,024 threads in a block";
  }
  if (threads != detail::kBlockThreads && !is_real_dot(call)) {
    return "takes only blocks of 256 threads, except for dots of f32 and f64";
  }
  return std::nullopt;
}

// The longest chain of roundings when `team` threads share a source, and `totals` sums of theirs
// are collected by a block of `threads`. Each of the two block reductions has at most ten levels,
// and so has a lone warp that collects four totals a lane.
template <class Source>
Index chain_depth(const Source& source, Index team, Index totals, Index threads) {
  using T = typename Source::Element;
  const Index depth = source.share(team) * detail::kParts<T> + detail::divide_up(totals, threads);
  return std::min(depth + 20, source.size() * detail::kParts<T>);
}

inline Promise chain_promise(const Call& call, Index depth) {
  return {natural_scalar(call.type), natural_scalar(call.type), Summation::chain, depth};
}

// The library's own launch, unless the call names one. Other block sizes than the library's need a
// kernel of their own, which is built only where kAnyBlockSize asks.
template <class Accumulator, bool kAnyBlockSize, class Source>
Kernel bind_reduction(const Source& source, const Call& call, CudaDevice& device) {
  gpu::Scratch& scratch = device.shared<SkeletonScratch>().scratch;
  const detail::Shape shape =
      call.launch ? detail::Shape{call.launch->blocks, call.launch->threads}
                  : detail::Shape{blocks_for(detail::kWorkload<Accumulator>, source, scratch)};
  auto* launch = detail::reduce_in_shape<Accumulator, detail::kBlockThreads, Source>;
  if constexpr (kAnyBlockSize) {
    if (shape.threads != detail::kBlockThreads) {
      launch = detail::reduce_in_shape<Accumulator, detail::kAnyThreads, Source>;
    }
  }
  auto* const result = static_cast<typename Accumulator::Output*>(call.result);
  const cudaStream_t stream = device.cuda_stream();
  const Index team = Index{shape.blocks} * shape.threads;
  return {[=, &scratch] { launch(source, result, scratch, stream, shape, detail::kMaxPolls); },
          chain_promise(call, chain_depth(source, team, shape.blocks, shape.threads))};
}

template <class Accumulator, class T>
Kernel bind_rows(const Call& call, CudaDevice& device) {
  gpu::Scratch& scratch = device.shared<SkeletonScratch>().scratch;
  const auto arrange = call.op == Op::batched ? detail::batch_rows<T> : detail::product_rows<T>;
  const detail::Rows<T> rows = arrange(call.x.view<T>(), call.y.view<T>());
  auto* const results = static_cast<Result<T>*>(call.result);
  const cudaStream_t stream = device.cuda_stream();
  Index depth = 0;
  if (rows.x_starts.size() > 0) {
    depth = with_row_sources(rows, detail::ScratchAccess::gpu(scratch), [](const auto& sources) {
      const detail::RowPlan plan = sources.plan;
      return chain_depth(sources.first, Index{plan.team} * plan.splits, plan.splits, plan.team);
    });
  }
  return {[=, &scratch] { detail::reduce_each<Accumulator>(rows, results, scratch, stream); },
          chain_promise(call, depth)};
}

template <class Source>
inline constexpr bool kIsGathered = false;
template <class T, class I>
inline constexpr bool kIsGathered<detail::Gathered<T, I>> = true;

// Every operation that is a sum of products. `Dot<T>` is the accumulator.
template <template <class> class Dot>
Kernel bind_sum(const Call& call, CudaDevice& device) {
  return with_element_type(call.type, [&](auto element) {
    using T = decltype(element);
    if (has_rows(call)) return bind_rows<Dot<T>, T>(call, device);
    gpu::Scratch& scratch = device.shared<SkeletonScratch>().scratch;
    return with_summed_source<T>(call, scratch, [&](const auto& source) {
      using Source = std::decay_t<decltype(source)>;
      constexpr bool kRealDot = std::is_floating_point_v<T> && !kIsGathered<Source>;
      return bind_reduction<Dot<T>, kRealDot>(source, call, device);
    });
  });
}

// Waits, throws what the kernels reported, and says whether any sum needed the fixed-point pass.
inline bool fell_back(CudaDevice& device) {
  return device.shared<SkeletonScratch>().scratch.check(device.cuda_stream()) > 0;
}

}  // namespace dotbench::bench
