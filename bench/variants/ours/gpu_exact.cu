// `exact` and `exact_single`: the library's correctly rounded sums.
#include <utility>

#include "variants/ours/gpu_library.cuh"

namespace dotbench::bench {
namespace {

template <class T>
struct ExactCalls {
  using Accumulator = detail::ProvenDot<T>;
  static constexpr auto dot = gpu::exact_dot<T>, dotc = gpu::exact_dotc<T>;
  static constexpr auto batched = gpu::exact_batched<T>;

  // The library offers no exact matrix product, though it has the kernel.
  static void gemm(const View<T>& x, const View<T>& y, Result<T>* results, gpu::Scratch& scratch,
                   cudaStream_t stream) {
    detail::reduce_each<Accumulator>(detail::product_rows(x, y), results, scratch, stream);
  }

  template <class... Arguments>
  static void gather(Arguments&&... arguments) {
    gpu::exact_gather(arguments...);
  }
};

// While it lives, the library takes the card for one with slow doubles.
class SlowDoubles {
 public:
  explicit SlowDoubles(gpu::Scratch& scratch)
      : gpu_(detail::ScratchAccess::gpu(scratch)),
        before_(std::exchange(gpu_.slow_doubles, true)) {}
  ~SlowDoubles() { gpu_.slow_doubles = before_; }

 private:
  detail::GpuTraits& gpu_;
  bool before_;
};

Refusal refuse_single(const Call& call) {
  if (size_of(call.type) > sizeof(float)) return "takes only f32 and 16-bit numbers";
  if (call.op == Op::gather) return "a gather has one path on every card";
  return std::nullopt;
}

}  // namespace

Variant exact_variant() {
  Variant variant = gpu_variant("exact", "ours: the exact sum of the exact products, rounded once");
  variant.featured = variant.repeatable = variant.correctly_rounded = variant.takes_launch = true;
  variant.uses_modules = variant.takes_several_axes = true;
  variant.ops = exact_ops();
  variant.relevant = [](const Call& call) {
    const std::vector<Op> known = exact_ops();
    return !is_search(call) && call.op != Op::gemm &&
           std::count(known.begin(), known.end(), named(call.op)) > 0;
  };
  variant.refuse = [](const Call& call) -> Refusal {
    if (is_search(call)) return "a search has nothing to round";
    return refuse_library_launch(call);
  };
  variant.prepare = [](const Call& call, Device& device) {
    Kernel kernel = sums_elements(call) ? exact_elements(call, as_cuda(device))
                                        : bind_sum<ExactCalls>(call, as_cuda(device));
    kernel.model.summation = Summation::correctly_rounded;
    kernel.inspect = [&device] { return fell_back(as_cuda(device)) ? kFallbackPath : kFastPath; };
    return kernel;
  };
  return variant;
}

Variant exact_single_variant() {
  const Variant exact = exact_variant();
  Variant variant = exact;
  variant.name = "exact_single";
  variant.summary = "ours: exact, on its path for cards with slow doubles";
  variant.featured = false;
  variant.relevant = [exact](const Call& call) {
    return exact.relevant(call) && !refuse_single(call);
  };
  variant.refuse = [exact](const Call& call) {
    const Refusal refusal = exact.refuse(call);
    return refusal ? refusal : refuse_single(call);
  };
  variant.prepare = [exact](const Call& call, Device& device) {
    Kernel kernel = exact.prepare(call, device);
    kernel.run = [run = kernel.run,
                  &scratch = as_cuda(device).shared<LibraryScratch>().scratch](void* result) {
      const SlowDoubles assumed(scratch);
      run(result);
    };
    return kernel;
  };
  return variant;
}

}  // namespace dotbench::bench
