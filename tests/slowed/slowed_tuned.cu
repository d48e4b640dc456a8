// `tuned` with a planted regression, for measuring how often a comparison catches one. The kernel
// really runs longer: it idles before writing its result.
#include <map>
#include <utility>

#include "support/measuring.hpp"
#include "variants/ours/gpu_library.cuh"

namespace dotbench::bench {
namespace {

constexpr double kSlowdown = 0.03;

// An accumulator sees only terms, so their position carries the delay.
template <class Source>
struct SlowedSource : Source {
  Index ticks;

  template <int kInFlight, class Add>
  __device__ void for_each(const detail::ThreadSlice& slice, Add&& add) const {
    Source::template for_each<kInFlight>(slice, [&](auto term) {
      term.position = ticks;
      add(term);
    });
  }
};

template <class T>
struct SlowedDot : detail::PlainDot<T> {
  int ticks;

  __device__ void add(const detail::Term<T>& term) {
    detail::PlainDot<T>::add(term);
    ticks = static_cast<int>(term.position);
  }
  __device__ void merge(const SlowedDot& other) {
    detail::PlainDot<T>::merge(other);
    ticks = max(ticks, other.ticks);
  }
  __device__ bool finish(T& output) const {
    const long long start = clock64();
    while (clock64() - start < ticks) {
    }
    return detail::PlainDot<T>::finish(output);
  }
};

template <class T>
Kernel bind_delayed(Call call, CudaDevice& device, Index ticks) {
  return detail::with_products(call.x.view<T>(), call.y.view<T>(), false, [&](auto source) {
    const gpu::Scratch& scratch = device.shared<LibraryScratch>().scratch;
    call.launch = {blocks_for(detail::Workload::plain, source, scratch), detail::kBlockThreads};
    return bind_in_shape<SlowedDot<T>, false>(SlowedSource<decltype(source)>{source, ticks}, call,
                                              device);
  });
}

// Carrying the delay takes time too, so the ticks are what is left of the slowdown after that.
template <class T>
Index calibrate(const Call& call, CudaDevice& device) {
  const Buffer result = device.allocate(sizeof(T));
  const std::function<void()> runs[] = {
      [&] {
        gpu::dot(call.x.view<T>(), call.y.view<T>(), static_cast<T*>(result.get()),
                 device.shared<LibraryScratch>().scratch, device.cuda_stream());
      },
      [&, run = bind_delayed<T>(call, device, 0).run] { run(result.get()); }};
  std::vector<double> samples[2];
  for (int i = 0; i < 100; ++i)
    samples[i % 2].push_back(device.time(runs[i % 2], call, Cache::cold));
  int index = 0, kilohertz = 0;
  DOTBENCH_CUDA(cudaGetDevice(&index));
  DOTBENCH_CUDA(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, index));
  const double microseconds = (1 + kSlowdown) * median(samples[0]) - median(samples[1]);
  return static_cast<Index>(microseconds * kilohertz / 1000);
}

}  // namespace

Variant tuned_variant() {
  Variant variant = gpu_variant("tuned", "ours, slowed on purpose");
  variant.featured = variant.repeatable = true;
  variant.ops = {Op::dot, Op::dotc};
  variant.refuse = [](const Call& call) {
    return is_real_dot(call) ? Refusal() : Refusal("is slowed only for dots of f32 and f64");
  };
  variant.prepare = [](const Call& call, Device& device) {
    static std::map<std::pair<Type, Index>, Index> ticks;
    return with_real_type(call.type, [&](auto element) {
      using T = decltype(element);
      const auto [known, is_new] = ticks.try_emplace({call.type, call.x.layout.size()});
      if (is_new) known->second = calibrate<T>(call, as_cuda(device));
      return bind_delayed<T>(call, as_cuda(device), known->second);
    });
  };
  return variant;
}

}  // namespace dotbench::bench
