// The textbook kernels: how each is launched, and the longest chain of roundings in it.
#include <algorithm>

#include "dotbench/gpu/classic/atomic.cuh"
#include "dotbench/gpu/classic/atomic_cas.cuh"
#include "dotbench/gpu/classic/kahan.cuh"
#include "dotbench/gpu/classic/one_thread.cuh"
#include "dotbench/gpu/classic/shared_cache.cuh"
#include "dotbench/gpu/classic/shuffle.cuh"
#include "dotbench/gpu/classic/tiles.cuh"
#include "dotbench/gpu/classic/tree.cuh"
#include "dotbench/gpu/classic/two_pass.cuh"
#include "variants/gpu_entries.cuh"

namespace dotbench::bench {
namespace {

namespace classic = detail::classic;
using detail::divide_up;

constexpr int kBlocksPerMultiprocessor = 8;
// The grid that fills the GPU would spend seconds retrying.
constexpr int kCompareAndSwapBlocks = 16;
// Levels in the tree of the largest block.
constexpr Index kTreeLevels = 10;

// One call, typed and with its launch chosen.
template <class T>
struct Bound {
  using Element = T;
  detail::Vector<T> x, y;
  classic::Launch launch;
  Buffer scratch;
  ErrorModel model;

  Bound(const Call& call, CudaDevice& device, int most_blocks) : model(any_order_model(call)) {
    const auto [x_merged, y_merged] = detail::merge_dimensions(call.x.view<T>(), call.y.view<T>());
    x = detail::as_vector(x_merged);
    y = detail::as_vector(y_merged);
    if (most_blocks == 0) most_blocks = kBlocksPerMultiprocessor * device.multiprocessors();
    const Index blocks =
        std::clamp<Index>(divide_up(x.size, detail::kBlockThreads), 1, most_blocks);
    launch = {{static_cast<int>(blocks)}, device.cuda_stream()};
    if (call.launch) launch.shape = {call.launch->blocks, call.launch->threads};
    scratch = device.allocate_reused(sizeof(classic::Compensated<double>) * launch.shape.blocks);
  }

  template <class Sum>
  Sum* sums() const {
    return static_cast<Sum*>(scratch.get());
  }

  Index blocks() const { return launch.shape.blocks; }
  Index threads() const { return launch.shape.threads; }
  // In one thread's loop, with the product's.
  Index loop_depth() const { return divide_up(x.size, blocks() * threads()) + 1; }
  Index two_pass_depth() const {
    return loop_depth() + divide_up(blocks(), threads()) + 2 * kTreeLevels;
  }

  ErrorModel chain(Index depth) const {
    return {model.accumulator, model.result, Summation::chain, depth};
  }
  // Ends with one global atomic for each of `atomics` sums.
  ErrorModel atomic_chain(Index depth, Index atomics) const {
    ErrorModel with_atomics = chain(depth + atomics);
    with_atomics.flushes_subnormals = std::is_same_v<T, float>;
    return with_atomics;
  }
};

Refusal refuse_classic(const Call& call) {
  if (!is_real_dot(call)) return "takes only dots of f32 and f64";
  if (!merges_to_vectors(call)) return "takes only views that one stride describes";
  if (call.launch && call.launch->threads > detail::kMaxThreads) {
    return "a block has at most 1,024 threads";
  }
  return std::nullopt;
}

enum class Bits : bool { vary, repeat };

// `run` and `promise` each take a Bound of either type, and `run` the result too.
template <class Run, class Model>
Variant entry(const char* name, const char* summary, Bits bits, Run run, Model model,
              int most_blocks = 0) {
  Variant variant = gpu_variant(name, summary);
  variant.repeatable = bits == Bits::repeat;
  variant.takes_launch = true;
  variant.relevant = [](const Call& call) { return is_real_dot(call) && merges_to_vectors(call); };
  variant.ops = {Op::dot, Op::dotc};
  variant.refuse = refuse_classic;
  variant.prepare = [=](const Call& call, Device& device) {
    return with_real_type(call.type, [&](auto element) {
      const Bound<decltype(element)> bound(call, as_cuda(device), most_blocks);
      return Kernel{[=](void* result) { run(bound, static_cast<decltype(element)*>(result)); },
                    model(bound)};
    });
  };
  return variant;
}

template <class BoundCall>
using ElementOf = typename std::decay_t<BoundCall>::Element;

Variant one_thread_entry() {
  Variant variant = entry(
      "one_thread", "one thread, one loop", Bits::repeat,
      [](const auto& b, auto* result) { classic::one_thread(b.x, b.y, result, b.launch.stream); },
      [](const auto& b) { return b.chain(b.x.size + 1); });
  variant.takes_launch = false;
  return variant;
}

Variant shuffle_entry() {
  Variant variant = entry(
      "shuffle", "warp shuffles, then one atomic per block", Bits::vary,
      [](const auto& b, auto* result) { classic::shuffle(b.x, b.y, result, b.launch); },
      [](const auto& b) { return b.atomic_chain(b.loop_depth() + kTreeLevels, b.blocks()); });
  variant.refuse = [](const Call& call) -> Refusal {
    if (call.launch && call.launch->threads % detail::kWarpSize != 0) return "needs whole warps";
    return refuse_classic(call);
  };
  return variant;
}

Variant tiles_entry() {
  Variant variant = entry(
      "tiles", "one short-lived block for each tile, then an atomic", Bits::vary,
      [](const auto& b, auto* result) {
        classic::tiles(b.x.first, b.y.first, b.x.size, result, b.launch.stream);
      },
      [](const auto& b) {
        using T = ElementOf<decltype(b)>;
        return b.atomic_chain(classic::kTermsPerThread<T> + 1 + kTreeLevels,
                              divide_up(b.x.size, classic::kTileSize<T>));
      });
  variant.takes_launch = false;
  variant.refuse = [](const Call& call) -> Refusal {
    if (const Refusal refusal = refuse_classic(call)) return refusal;
    const detail::MergedLayouts merged = detail::merge_dimensions(call.x.layout, call.y.layout);
    if (merged.x.strides[0] != 1 || merged.y.strides[0] != 1) return "takes only dense vectors";
    return std::nullopt;
  };
  variant.hides_refusals = true;
  return variant;
}

Variant wide_entry() {
  Variant variant = entry(
      "wide", "f32 inputs accumulated in double", Bits::repeat,
      [](const auto& b, auto* result) {
        classic::two_pass(b.x, b.y, result, b.template sums<double>(), b.launch);
      },
      [](const auto& b) {
        return ErrorModel{Scalar::f64, Scalar::f32, Summation::chain, b.two_pass_depth()};
      });
  variant.refuse = [](const Call& call) -> Refusal {
    if (call.type == Type::f64) return "f64 has no wider type; two_pass is the same kernel";
    return refuse_classic(call);
  };
  return variant;
}

}  // namespace

std::vector<Variant> classic_variants() {
  return {
      one_thread_entry(),
      entry(
          "atomic", "a global atomicAdd per element", Bits::vary,
          [](const auto& b, auto* result) { classic::atomic(b.x, b.y, result, b.launch); },
          [](const auto& b) { return b.atomic_chain(1, b.x.size); }),
      entry(
          "atomic_cas", "per-thread sums, added with a double atomic built from atomicCAS",
          Bits::vary,
          [](const auto& b, auto* result) {
            classic::atomic_cas(b.x, b.y, result, b.template sums<double>(), b.launch);
          },
          [](const auto& b) {
            // For f32, all the additions in double lose less than one more rounding to float.
            const bool in_float = b.model.accumulator == Scalar::f32;
            const Index adders = b.blocks() * b.threads();
            return b.chain(b.loop_depth() + (in_float ? divide_up(adders, 1 << 28) : adders));
          },
          kCompareAndSwapBlocks),
      entry(
          "shared_cache", "per-thread sums, added atomically into one shared variable per block",
          Bits::vary,
          [](const auto& b, auto* result) { classic::shared_cache(b.x, b.y, result, b.launch); },
          [](const auto& b) { return b.atomic_chain(b.loop_depth() + b.threads(), b.blocks()); }),
      entry(
          "tree", "a shared-memory tree, then one atomic per block", Bits::vary,
          [](const auto& b, auto* result) { classic::tree(b.x, b.y, result, b.launch); },
          [](const auto& b) { return b.atomic_chain(b.loop_depth() + kTreeLevels, b.blocks()); }),
      entry(
          "two_pass", "block sums, then a second kernel; no atomics", Bits::repeat,
          [](const auto& b, auto* result) {
            using Sum = ElementOf<decltype(b)>;
            classic::two_pass(b.x, b.y, result, b.template sums<Sum>(), b.launch);
          },
          [](const auto& b) { return b.chain(b.two_pass_depth()); }),
      shuffle_entry(),
      tiles_entry(),
      entry(
          "kahan", "compensated in each thread and through the merge", Bits::repeat,
          [](const auto& b, auto* result) {
            using Sum = classic::Compensated<ElementOf<decltype(b)>>;
            classic::kahan(b.x, b.y, result, b.template sums<Sum>(), b.launch);
          },
          [](const auto& b) {
            // Each step adds two errors.
            ErrorModel model = b.chain(2 * b.two_pass_depth());
            model.summation = Summation::compensated;
            return model;
          }),
      wide_entry(),
  };
}

}  // namespace dotbench::bench
