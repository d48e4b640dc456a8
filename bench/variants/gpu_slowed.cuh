// `tuned` with a planted regression, for measuring how often a comparison catches one. Only the
// target dotbench_slowed has it. The kernel really runs longer: it idles before writing its result.
#pragma once

#include <algorithm>

#include "variants/gpu_skeleton.cuh"

namespace dotbench::bench {

inline constexpr double kSlowdown = 0.05;

// An accumulator sees only terms, so their position carries the delay.
template <class Source>
struct SlowedSource : Source {
  Index ticks;

  template <int kInFlight, class Add>
  __device__ void for_each(const detail::Seat& seat, Add&& add) const {
    Source::template for_each<kInFlight>(seat, [&](auto term) {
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

// The delay is a share of what the unchanged kernel takes on this GPU.
inline Kernel bind_slowed(const Call& call, CudaDevice& device) {
  const Kernel unchanged = bind_sum<detail::PlainDot>(call, device);
  unchanged.run();
  std::vector<double> samples = device.time(unchanged.run, call, Cache::cold, 9);
  std::sort(samples.begin(), samples.end());
  int index = 0, kilohertz = 0;
  DOTBENCH_CUDA(cudaGetDevice(&index));
  DOTBENCH_CUDA(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, index));
  const auto ticks = static_cast<Index>(kSlowdown * samples[4] * kilohertz / 1000);
  return with_real_type(call.type, [&](auto element) {
    using T = decltype(element);
    return detail::with_products(call.x.view<T>(), call.y.view<T>(), false, [&](auto source) {
      const SlowedSource<decltype(source)> slowed{source, ticks};
      return bind_reduction<SlowedDot<T>, true>(slowed, call, device);
    });
  });
}

}  // namespace dotbench::bench
