// The mean: a plain sum, divided once by the number of its terms.
#pragma once

#include "dotbench/core/summands.hpp"

namespace dotbench::detail {

// In double, since a float cannot hold every count.
template <class Out>
DOTBENCH_HOST_DEVICE Out divided(Out sum, Index count) {
  if constexpr (kIsComplex<Out>) {
    return {divided(sum.re, count), divided(sum.im, count)};
  } else {
    return count == 0 ? not_a_number<Out>() : static_cast<Out>(sum / static_cast<double>(count));
  }
}

// An accumulator for the public reduce().
template <class Out>
struct Mean {
  PlainDot<Out> sum;
  Index count;

  template <class T>
  DOTBENCH_HOST_DEVICE void add(T x) {
    require_result_type<Summand::value, T, Out>();
    sum.add(term_of<Summand::value, Out>(x));
    ++count;
  }
  DOTBENCH_HOST_DEVICE void merge(const Mean& other) {
    sum.merge(other.sum);
    count += other.count;
  }
  DOTBENCH_HOST_DEVICE Out finish() const {
    Out total;
    sum.finish(total);
    return divided(total, count);
  }
};

}  // namespace dotbench::detail
