// Sources whose terms come from the user's own function. The host cannot ask what a __device__
// lambda returns, so only device code looks at a term's type.
#pragma once

#include "dotbench/core/sources/source.hpp"
#include "dotbench/core/summands.hpp"

namespace dotbench::detail {

template <class Out, class T>
__device__ auto computed_term(T value) {
  require_result_type<Summand::value, T, Out>();
  return term_of<Summand::value, Out>(value);
}

template <class Out, class T>
__device__ Term<Out> computed_term(Product<T> product) {
  require_result_type<Summand::value, T, Out>();
  return {widened<Out>(product.x), widened<Out>(product.y), 0};
}

template <class Out, class Function>
struct Computed {
  using Element = Out;
  // A guess: an update of doubles and its dot.
  static constexpr double kBytesPerTerm = 32;

  Index count;
  Function term;

  // Narrow, because a term's loads cannot pass the stores of the one before.
  Demand demand() const { return {count, static_cast<double>(count) * kBytesPerTerm, true}; }

  template <int kInFlight, class Add>
  __device__ void for_each(const ThreadSlice& slice, Add&& add) const {
#pragma unroll kInFlight
    for (Index i = slice.rank(); i < count; i += slice.team()) add(computed_term<Out>(term(i)));
  }
};

// For a sum that may be redone. Another block may then read what a term wrote, and the mailbox
// orders nothing but its own words, so each side has a fence.
template <class Out, class Function, class Again>
struct Recomputable {
  using Element = Out;

  Computed<Out, Function> first;
  Again again;

  Demand demand() const { return first.demand(); }

  template <int kInFlight, class Add>
  __device__ void for_each(const ThreadSlice& slice, Add&& add) const {
    first.template for_each<kInFlight>(slice, add);
    __threadfence();
  }
};

template <class Out, class Function, class Again>
__device__ Computed<Out, Again> second_reading(const Recomputable<Out, Function, Again>& source) {
  __threadfence();
  return {source.first.count, source.again};
}

}  // namespace dotbench::detail
