// Chooses the kernel of a variance. Moments suit any input, but their merges cost a third of a
// short row's time. So where a float is wanted of dense data, all threads share one centre, and
// their sums merge by plain addition.
#pragma once

#include "dotbench/core/statistics.hpp"
#include "dotbench/gpu/sums.cuh"

namespace dotbench::detail {

// If the centre is an outlier, the squares are up to this many times too large. A double has 29
// bits more than the result.
inline constexpr Index kLongestAboutOneCentre = Index{1} << 24;

struct Deviations {
  double sum;
  double squares;

  __device__ void add(double deviation, One /*y*/) {
    sum += deviation;
    squares = fma(deviation, deviation, squares);
  }
  __device__ void merge(const Deviations& other) {
    sum += other.sum;
    squares += other.squares;
  }
};

__device__ inline bool round_quotient(const Deviations& total, const Divisor& by, float& variance) {
  return round_quotient(Moments<float>{0, total.sum, total.squares, 0}, by, variance);
}

// The deviations from the median of the first, the middle and the last element, which no lone
// outlier can move. There must be an element.
template <class T>
struct AboutOneCentre : Packs<T, false> {
  explicit AboutOneCentre(const Packs<T, false>& loads) : Packs<T, false>(loads) {}

  template <int kInFlight, class Add>
  __device__ void for_each(const ThreadSlice& slice, Add&& add) const {
    const T* const first = this->operands.x - this->head;
    const int last = static_cast<int>(this->packs) * this->kWidth + this->edges - 1;
    const T a = load(first), b = load(first + last / 2), c = load(first + last);
    // The median is taken in here, so that the loads of the elements need not wait for it.
    Packs<T, false>::template for_each<kInFlight>(slice, [&](const Term<T>& term) {
      const float median =
          fmaxf(fminf(widen(a), widen(b)), fminf(fmaxf(widen(a), widen(b)), widen(c)));
      add(LoneTerm<double>{to_double(widen(term.x)) - to_double(median), {}});
    });
  }
};

// Calls `use(empty accumulator, source)` with those that suit lines of that length.
template <class Out, class Loads, class Use>
void with_variance_kernel(const Loads& loads, Index length, Use&& use) {
  using T = typename Loads::Element;
  require_real<T>();
  require_result_type<Summand::value, T, Out>();
  if constexpr (std::is_same_v<Loads, Packs<T, false>> && std::is_same_v<Out, float>) {
    if (length > 0 && length <= kLongestAboutOneCentre) {
      return use(DotOf<float, Deviations>{}, Divided<AboutOneCentre<T>>(loads));
    }
  }
  use(Variance<Out>{}, Divided<Summands<Summand::value, Out, Loads>>(loads));
}

template <class T, class Out>
void variance_of_view(const View<T>& x, Index ddof, Out* result, gpu::Scratch& scratch,
                      cudaStream_t stream) {
  with_elements(x, [&](auto loads) {
    with_variance_kernel<Out>(loads, x.size(), [&](auto total, auto source) {
      using Total = decltype(total);
      source.by = divisor_of(x.size(), ddof);
      int blocks = blocks_for(Workload::plain, source, scratch);
      // Each further block is a further merge.
      if (std::is_same_v<Total, Variance<Out>> && source.demand().bytes <= (256 << 20)) {
        blocks = smaller(blocks, resident_loaders(ScratchAccess::gpu(scratch)));
      }
      reduce_in_shape<Total, kBlockThreads>(source, result, scratch, stream, {blocks});
    });
  });
}

template <class T, class Out>
void variance_of_lines(const View<T>& x, int axis, Index ddof, Out* results, gpu::Scratch& scratch,
                       cudaStream_t stream) {
  const Index length = lines_along(x, axis).first.size();
  const Divisor by = divisor_of(length, ddof);
  with_lines(x, axis, scratch, [&](auto loads) {
    with_variance_kernel<Out>(loads.first, length, [&](auto total, auto source) {
      auto sources = loads.template as<decltype(source)>();
      sources.first.by = by;
      if constexpr (std::is_same_v<decltype(loads.first), Packs<T, false>>) {
        // Where a warp for each row nearly fills the GPU, that spares most of the merges.
        const bool merges_are_dear = std::is_same_v<decltype(total), Variance<Out>> ||
                                     source.packs < kBlockThreads * kMostInFlight;
        if (merges_are_dear && sources.count >= 24 * ScratchAccess::gpu(scratch).multiprocessors) {
          sources.plan = {smaller(sources.plan.team, kWarpSize), 1};
        }
      }
      reduce_rows<decltype(total)>(sources, results, scratch, stream);
    });
  });
}

}  // namespace dotbench::detail
