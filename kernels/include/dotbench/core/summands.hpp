// Sums and norms as dots: an element becomes a term x * 1, |x| * 1 or x * x of the result's type,
// so the dot's accumulators and its fixed-point pass serve them too.
#pragma once

#include <cstdint>
#include <type_traits>

#include "dotbench/core/accumulators.hpp"
#include "dotbench/core/norms.hpp"

namespace dotbench {

// A term of sum_of that stands for x * y, which exact_sum_of does not round.
template <class T>
struct Product {
  T x;
  T y;
};
template <class T>
Product(T, T) -> Product<T>;

namespace detail {

// What sum, asum and nrm2 add.
enum class Summand : std::uint8_t { value, magnitude, square };

// A plain call rounds as it goes, and an exact one only at the end.
enum class Rounding : std::uint8_t { plain, once };

template <class T>
inline constexpr bool kIsElement =
    std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, Half> ||
    std::is_same_v<T, BFloat16> || std::is_same_v<T, Complex<float>> ||
    std::is_same_v<T, Complex<double>>;

template <Summand kSummand, class T, class Out>
DOTBENCH_HOST_DEVICE constexpr void require_result_type() {
  static_assert(kIsElement<T>, "elements are float, double, Half, BFloat16 or Complex");
  constexpr bool kComplex = kIsComplex<T> && kSummand == Summand::value;
  using Usual = std::conditional_t<kComplex, T, RealOf<T>>;
  using Wide = std::conditional_t<kComplex, Complex<double>, double>;
  static_assert(std::is_same_v<Out, Usual> || std::is_same_v<Out, Wide>,
                "the result has the elements' precision or double, and only a sum's is complex");
}

// Without rounding, under any flags and in any floating-point state.
template <class Out, class T>
DOTBENCH_HOST_DEVICE inline Out widened(T value) {
  if constexpr (kIsComplex<T>) {
    return {widened<RealOf<Out>>(value.re), widened<RealOf<Out>>(value.im)};
  } else if constexpr (std::is_same_v<Out, RealOf<T>>) {
    return widen(value);
  } else {
#ifndef __CUDA_ARCH__
    using F = Format<float>;
    const auto bits = bit_cast<F::Bits>(widen(value));
    if ((bits & F::kInfinity) == 0) {  // The processor may be set to read subnormals as zero.
      return negated((bits & ~F::kSignBit) * 0x1p-149, (bits & F::kSignBit) != 0);
    }
#endif
    return to_double(widen(value));
  }
}

template <class T>
struct LoneTerm {
  T x;
  One y;
};

// Magnitudes and squares take a complex number as two real ones.
template <Summand kSummand, class T>
inline constexpr int kTermsPerElement = kSummand == Summand::value ? 1 : kParts<T>;

template <Summand kSummand, class Out, class T>
DOTBENCH_HOST_DEVICE inline auto term_of(T element, [[maybe_unused]] int which = 0) {
  if constexpr (kSummand == Summand::value) {
    return LoneTerm<Out>{widened<Out>(element), {}};
  } else if constexpr (kIsComplex<T>) {
    return term_of<kSummand, Out>(which == 0 ? element.re : element.im);
  } else if constexpr (kSummand == Summand::magnitude) {
    return LoneTerm<Out>{absolute(widened<Out>(element)), {}};
  } else {
    const Out wide = widened<Out>(element);
    return Term<Out>{wide, wide, 0};
  }
}

template <Summand kSummand, class T, class Out>
using PlainTotal = std::conditional_t<
    kSummand == Summand::square,
    NormOf<Out, std::conditional_t<Format<RealOf<T>>::kDouble, ScaledSquares, PlainSum<double>>>,
    PlainDot<Out>>;

template <Summand kSummand, class Out>
using ProvenTotal = std::conditional_t<
    kSummand == Summand::square, NormOf<Out, ProvenSum>,
    DotOf<Out, std::conditional_t<Format<RealOf<Out>>::kDouble, ProvenValueSum, ProvenSum>>>;

}  // namespace detail
}  // namespace dotbench
