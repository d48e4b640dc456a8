// The textbook scatters, and how each is launched.
#include <algorithm>
#include <climits>

#include "dotbench/gpu/classic/scatter_atomic.cuh"
#include "dotbench/gpu/classic/scatter_cas.cuh"
#include "dotbench/gpu/classic/scatter_shared.cuh"
#include "dotbench/gpu/classic/scatter_sorted.cuh"
#include "variants/gpu_entries.cuh"
#include "variants/ragged.hpp"

namespace dotbench::bench {
namespace {

namespace classic = detail::classic;

// Blocks for each multiprocessor: short-lived ones, as many as are resident, and so few that the
// retries at a hot output stay within seconds.
constexpr int kManyBlocks = 64;
constexpr int kResidentBlocks = 6;
constexpr int kFewBlocks = 2;

template <class T, class I>
classic::ScatterTerms<T, I> terms_of(const Call& call) {
  return {static_cast<const T*>(call.x.data),
          static_cast<const T*>(call.y.data),
          static_cast<const I*>(call.index.data),
          call.index.base,
          row_count(call),
          call.index.outputs};
}

classic::Launch launch_for(const Call& call, Device& device, int blocks_per_multiprocessor) {
  const CudaDevice& gpu = as_cuda(device);
  const Index threads = std::max(call.x.layout.size(), call.index.outputs);
  const Index blocks = std::clamp<Index>(detail::divide_up(threads, detail::kBlockThreads), 1,
                                         blocks_per_multiprocessor * gpu.multiprocessors());
  return {{static_cast<int>(blocks)}, gpu.cuda_stream()};
}

// `add(terms, results)` launches it.
template <class Add>
Kernel with_atomics(const Call& call, Add add) {
  Kernel kernel{nullptr, any_order_model(call)};
  kernel.model.flushes_subnormals = call.type == Type::f32;
  with_real_type(call.type, [&](auto element) {
    with_index_type(call, [&](auto integer) {
      using T = decltype(element);
      kernel.run = [add, terms = terms_of<T, decltype(integer)>(call)](void* results) {
        add(terms, static_cast<T*>(results));
      };
    });
  });
  return kernel;
}

Kernel prepare_atomic(const Call& call, Device& device) {
  return with_atomics(
      call,
      [width = row_width(call), launch = launch_for(call, device, kManyBlocks)](
          auto terms, auto* results) { classic::scatter_atomic(terms, width, results, launch); });
}

Kernel prepare_cas(const Call& call, Device& device) {
  const classic::Launch launch = launch_for(call, device, kFewBlocks);
  return with_index_type(call, [&](auto integer) {
    return Kernel{[launch, terms = terms_of<double, decltype(integer)>(call)](void* results) {
                    classic::scatter_cas(terms, static_cast<double*>(results), launch);
                  },
                  any_order_model(call)};
  });
}

Kernel prepare_shared(const Call& call, Device& device) {
  return with_atomics(
      call, [launch = launch_for(call, device, kResidentBlocks)](auto terms, auto* results) {
        classic::scatter_shared(terms, results, launch);
      });
}

template <class T>
Kernel prepare_sorted(const Call& call, Device& device) {
  const auto terms = terms_of<T, int>(call);
  const classic::Launch launch = launch_for(call, device, kManyBlocks);
  classic::SortScratch<T> scratch{};
  classic::sort_by_index(terms, scratch, launch.stream);
  const std::array buffers = {device.allocate_reused(terms.size * sizeof(unsigned)),
                              device.allocate_reused(terms.size * sizeof(T)),
                              device.allocate_reused(terms.outputs * sizeof(classic::Run)),
                              device.allocate_reused(scratch.cub_bytes)};
  scratch.keys = static_cast<unsigned*>(buffers[0].get());
  scratch.values = static_cast<T*>(buffers[1].get());
  scratch.runs = static_cast<classic::Run*>(buffers[2].get());
  scratch.for_cub = buffers[3].get();
  return {[=, kept = buffers](void* results) {
            classic::scatter_sorted(terms, static_cast<T*>(results), scratch, launch);
          },
          any_order_model(call)};
}

Variant entry(const char* name, const char* summary, const Prepare& prepare, const Refuse& refuse) {
  Variant variant = gpu_variant(name, summary);
  variant.ops = {Op::scatter};
  variant.hides_refusals = true;
  variant.refuse = [refuse](const Call& call) {
    const Refusal refusal = refuse_all_but_dense_floats(call);
    return refusal || !refuse       ? refusal
           : call.x.layout.rank > 1 ? "takes vectors only"
                                    : refuse(call);
  };
  variant.prepare = prepare;
  return variant;
}

}  // namespace

std::vector<Variant> scatter_variants() {
  Variant atomic = entry("scatter_atomic", "a global atomicAdd per term", prepare_atomic, nullptr);
  atomic.role = Role::baseline;
  atomic.featured = true;
  const Variant cas = entry("scatter_cas", "a double atomic built from atomicCAS, per term",
                            prepare_cas, [](const Call& call) {
                              return call.type != Type::f64 ? Refusal("takes f64 only") : Refusal();
                            });
  const Variant shared =
      entry("scatter_shared", "atomics in shared memory first, then one per block and output",
            prepare_shared, [](const Call& call) -> Refusal {
              if (call.index.outputs <= classic::kMostSharedOutputs) return std::nullopt;
              return "takes at most 4,096 outputs";
            });
  Variant sorted = entry(
      "scatter_sorted", "a stable sort by index, then a warp for each output",
      [](const Call& call, Device& device) {
        return (call.type == Type::f32 ? prepare_sorted<float> : prepare_sorted<double>)(call,
                                                                                         device);
      },
      [](const Call& call) -> Refusal {
        if (operation(call.op).reads_y) return "takes no y";
        if (call.index.bits == 64 || row_count(call) > INT_MAX) return "counts in 32 bits";
        return std::nullopt;
      });
  sorted.repeatable = true;
  sorted.scratch_bytes = [](const Call& call) {
    return 2 * row_count(call) * (sizeof(unsigned) + size_of(call.type)) +
           call.index.outputs * sizeof(classic::Run);
  };
  return {atomic, cas, shared, sorted};
}

}  // namespace dotbench::bench
