// Binds a call to the GPU library, for `tuned`, `exact` and `read`.
#pragma once

#include "gpu_modules.cuh"
#include "variants/gpu_entries.cuh"
#include "variants/ours/elements.hpp"

namespace dotbench::bench {

struct LibraryScratch {
  explicit LibraryScratch(Device& /*device*/) {}
  gpu::Scratch scratch;
};

// Calls `use(source)` with the source of a dot or a gather.
template <class T, class Use>
auto with_summed_source(const Call& call, gpu::Scratch& scratch, Use&& use) {
  const View<T> x = call.x.view<T>();
  const View<T> y = call.y.view<T>();
  if (call.op != Op::gather) return detail::with_products(x, y, call.op == Op::dotc, use);
  return with_indices(call, [&](const auto& index) {
    return use(detail::gathered(x, y, index, call.index.base, scratch));
  });
}

inline Refusal refuse_library_launch(const Call& call) {
  if (!call.launch) return std::nullopt;
  const auto [blocks, threads] = *call.launch;
  if (operation(call.op).takes_matrices) return "chooses its own launch for many dots at once";
  if (sums_elements(call)) return "chooses its own launch for sums and norms";
  if (blocks > detail::kMaxBlocks) return "takes at most 8,192 blocks";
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

inline ErrorModel chain_model(const Call& call, Index depth) {
  return {natural_scalar(call.type), natural_scalar(call.type), Summation::chain, depth};
}

// In a launch shape that the user chose, which the public calls do not take. Other block sizes than
// the library's need a kernel of their own, which is built only where kAnyBlockSize asks.
template <class Accumulator, bool kAnyBlockSize, class Source>
Kernel bind_in_shape(const Source& source, const Call& call, CudaDevice& device) {
  gpu::Scratch& scratch = device.shared<LibraryScratch>().scratch;
  const detail::Shape shape{call.launch->blocks, call.launch->threads};
  auto* launch = detail::reduce_in_shape<Accumulator, detail::kBlockThreads, Source>;
  if constexpr (kAnyBlockSize) {
    if (shape.threads != detail::kBlockThreads) {
      launch = detail::reduce_in_shape<Accumulator, detail::kAnyThreads, Source>;
    }
  }
  const cudaStream_t stream = device.cuda_stream();
  return {[=, &scratch](void* result) {
            launch(source, static_cast<typename Accumulator::Output*>(result), scratch, stream,
                   shape, detail::kMaxPolls);
          },
          chain_model(call, chain_depth(source, Index{shape.blocks} * shape.threads, shape.blocks,
                                        shape.threads))};
}

// These three give the longest chain of roundings in the launch that the library plans.
template <class Source>
Index whole_depth(const Source& source, const gpu::Scratch& scratch) {
  const Index blocks = blocks_for(detail::Workload::plain, source, scratch);
  return chain_depth(source, blocks * detail::kBlockThreads, blocks, detail::kBlockThreads);
}

template <bool kPair, class T>
Index rows_depth(const detail::Rows<T>& rows, const gpu::Scratch& scratch) {
  if (rows.x_starts.size() == 0) return 0;
  return detail::with_row_sources<kPair>(
      rows, detail::ScratchAccess::gpu(scratch), [](const auto& sources) {
        const detail::RowPlan plan = sources.plan;
        return chain_depth(sources.first, Index{plan.team} * plan.splits, plan.splits,
                           sources.collectors());
      });
}

template <class T>
Index planned_depth(const Call& call, gpu::Scratch& scratch) {
  if (!operation(call.op).takes_matrices) {
    return with_summed_source<T>(call, scratch,
                                 [&](const auto& source) { return whole_depth(source, scratch); });
  }
  const auto arrange = call.op == Op::batched ? detail::batch_rows<T> : detail::product_rows<T>;
  return rows_depth<true>(arrange(call.x.view<T>(), call.y.view<T>()), scratch);
}

// Every operation that is a sum of products, as a program calls it, planning included. `Calls<T>`
// names the library's public calls and their accumulator.
template <template <class> class Calls>
Kernel bind_sum(const Call& call, CudaDevice& device) {
  gpu::Scratch& scratch = device.shared<LibraryScratch>().scratch;
  return with_element_type(call.type, [&](auto element) {
    using T = decltype(element);
    if (call.launch) {
      return with_summed_source<T>(call, scratch, [&](const auto& source) {
        using Source = std::decay_t<decltype(source)>;
        constexpr bool kRealDot = std::is_floating_point_v<T> && !detail::kIsGathered<Source>;
        return bind_in_shape<typename Calls<T>::Accumulator, kRealDot>(source, call, device);
      });
    }
    const View<T> x = call.x.view<T>();
    const View<T> y = call.y.view<T>();
    const cudaStream_t stream = device.cuda_stream();
    const auto sum = call.op == Op::batched ? Calls<T>::batched
                     : call.op == Op::gemm  ? Calls<T>::gemm
                     : call.op == Op::dotc  ? Calls<T>::dotc
                                            : Calls<T>::dot;
    Kernel kernel{[=, &scratch](void* result) {
                    sum(x, y, static_cast<Result<T>*>(result), scratch, stream);
                  },
                  chain_model(call, planned_depth<T>(call, scratch))};
    if (call.op != Op::gather) return kernel;
    with_indices(call, [&](const auto& index) {
      kernel.run = [=, &scratch, base = Index{call.index.base}](void* result) {
        Calls<T>::gather(x, y, index, base, static_cast<Result<T>*>(result), scratch, stream);
      };
    });
    return kernel;
  });
}

// The sums over one view.
Kernel tuned_elements(const Call& call, CudaDevice& device);
Kernel exact_elements(const Call& call, CudaDevice& device);

// Waits, throws what the kernels reported, and says whether any sum needed the fixed-point pass.
inline bool fell_back(CudaDevice& device) {
  return device.shared<LibraryScratch>().scratch.check(device.cuda_stream()) > 0;
}

}  // namespace dotbench::bench
