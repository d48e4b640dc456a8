// Fits the accumulator of a public reduce() to the skeleton's own: see accumulators.hpp.
#pragma once

#include <type_traits>
#include <utility>

#include "dotbench/core/summands.hpp"

namespace dotbench::detail {

template <class Accumulator>
using OutputOf = decltype(std::declval<const Accumulator&>().finish());

// It travels between threads in 32-bit words.
template <class Accumulator>
struct alignas(larger<std::size_t>(alignof(Accumulator), 4)) Adapted {
  static_assert(std::is_trivially_copyable_v<Accumulator>, "an accumulator is copied as bytes");
  // A block keeps 1,024 of them in shared memory.
  static_assert(sizeof(Accumulator) <= 32, "an accumulator has at most 32 bytes");
  using Output = OutputOf<Accumulator>;

  Accumulator own{};

  template <class T>
  DOTBENCH_HOST_DEVICE void add(const Term<T>& term) {
    static_assert(kIsElement<T>, "elements are float, double, Half, BFloat16 or Complex");
    own.add(widened<Result<T>>(term.x));
  }
  DOTBENCH_HOST_DEVICE void merge(const Adapted& other) { own.merge(other.own); }
  DOTBENCH_HOST_DEVICE bool finish(Output& output) const {
    output = own.finish();
    return true;
  }
  // NaN in each floating-point member, and -1 in each integer.
  DOTBENCH_HOST_DEVICE static Output failure() {
    Output output;
    memset(static_cast<void*>(&output), 0xff, sizeof output);
    return output;
  }
};

// Ours set all bits of a word only in a NaN.
template <class Accumulator>
inline constexpr bool kIsAdapted = false;
template <class Accumulator>
inline constexpr bool kIsAdapted<Adapted<Accumulator>> = true;

// Whether a term of zero makes a difference, so that a source must not pad.
template <class Accumulator>
inline constexpr bool kCountsZeros = kIsAdapted<Accumulator>;

}  // namespace dotbench::detail
