// What the loops over many lines at once need to know of a reduction. A line is the terms of one
// result. A rule adds a few terms of it into a Part, and merges those into a Total. If its finish()
// declines, that line is reduced again alone.
#pragma once

#include <cstdint>
#include <type_traits>

#include "dotbench/core/mean.hpp"
#include "dotbench/core/summands.hpp"
#include "dotbench/cpu/lanes.hpp"

namespace dotbench::detail::host {

template <class Accumulator>
struct LineRule {
  using Part = Accumulator;
  using Total = Accumulator;
  using Output = typename Total::Output;
  static constexpr bool kReadsY = false;
  static constexpr bool kIsExact = kMayDecline<Total>;
  // With two, again(part, count) starts a second pass over the same terms.
  static constexpr int kPasses = 1;

  template <class T>
  static Part start(T /*first*/) {
    return {};
  }
  static Total total_of(const Part& part, Index /*count*/) { return part; }
  bool finish(const Total& total, Output& output) const { return total.finish(output); }
};

// As DotOf::add, whose loop would keep GCC from making vector instructions of the one around it.
template <class Out, class Sum, class AnyTerm>
DOTBENCH_HOST_DEVICE inline void add_term(DotOf<Out, Sum>& total, const AnyTerm& term) {
  for_real_products(term.x, term.y, 0, [&](auto a, auto b) { total.parts[0].add(a, b); });
  if constexpr (kIsComplex<Out>)
    for_real_products(term.x, term.y, 1, [&](auto a, auto b) { total.parts[1].add(a, b); });
}

template <class Accumulator, bool kConjugate = false>
struct PairRule : LineRule<Accumulator> {
  static constexpr bool kReadsY = true;

  template <class T>
  static void add(Accumulator& part, T x, T y) {
    add_term(part, Term<T>{conjugated(x, kConjugate), y, 0});
  }
};

template <Summand kSummand, class Accumulator>
struct ElementRule : LineRule<Accumulator> {
  template <class T>
  static void add(Accumulator& part, T x, T /*y*/) {
    using Out = typename Accumulator::Output;
    using Real = RealOf<Out>;
    // A cast will do: no fast pass runs where subnormals are read as zero.
    if constexpr (kIsComplex<T>) {
      const Complex<Real> wide{x.re, x.im};
      add_term(part, term_of<kSummand, Out>(wide, 0));
      if (kTermsPerElement<kSummand, T> == 2) add_term(part, term_of<kSummand, Out>(wide, 1));
    } else {
      add_term(part, term_of<kSummand, Out>(static_cast<Real>(x)));
    }
  }
};

// A few floats, added in one double. Their sizes show whether that lost anything: docs/exact.md has
// the proof.
struct FloatsInDouble {
  double sum;
  std::uint32_t largest;        // The bits of a magnitude.
  std::uint32_t negated_least;  // Negated as an integer, so that zeros are passed over.

  void add(float x) {
    const std::uint32_t size = bit_cast<std::uint32_t>(x) & ~Format<float>::kSignBit;
    merge({x, size, 0U - size});
  }
  void merge(const FloatsInDouble& other) {
    sum += other.sum;
    largest = larger(largest, other.largest);
    negated_least = larger(negated_least, other.negated_least);
  }
  ProvenSum proven(Index count) const {
    const auto terms = static_cast<double>(count);
    const double most = terms * bit_cast<float>(largest);
    const bool may_lose = most > 0x1p29 * bit_cast<float>(0U - negated_least);
    return {sum, 0, most * (may_lose ? terms : 0)};
  }
};

template <int kLanes>
struct Lanes<FloatsInDouble, kLanes> {
  static constexpr int kCount = kLanes;
  double sum[kCount];
  std::uint32_t largest[kCount];
  std::uint32_t negated_least[kCount];

  FloatsInDouble get(int lane) const { return {sum[lane], largest[lane], negated_least[lane]}; }
  void set(int lane, const FloatsInDouble& value) {
    sum[lane] = value.sum;
    largest[lane] = value.largest;
    negated_least[lane] = value.negated_least;
  }
};

template <int kCount>
inline void clear(Lanes<FloatsInDouble, kCount>& lanes) {
  const auto zero = from_bits<float>(0);
  const auto bits = bit_cast<std::uint32_t>(zero);
  for_lanes<kCount>([&](int lane) { lanes.set(lane, {zero, bits, bits}); });
}

template <>
struct ElementRule<Summand::value, ProvenDot<float>> : LineRule<ProvenDot<float>> {
  using Part = FloatsInDouble;

  static Part start(float /*first*/) { return {}; }
  static void add(Part& part, float x, float /*y*/) { part.add(x); }
  static Total total_of(const Part& part, Index count) { return {{part.proven(count)}}; }
  static bool finish(const Total& total, float& output) {
    if (total.parts[0].exposure != 0) return total.finish(output);
    output = static_cast<float>(total.parts[0].high);  // Nothing was lost, so `low` is zero too.
    return true;
  }
};

// Squares of doubles, which usually need no scaling. They are kept from both ends of the range, so
// that trying this first raises no flag and no trap.
struct ClampedSquares {
  double sum;

  // By its bits, which keeps the loop free of branches. A NaN becomes the limit too.
  DOTBENCH_HOST_DEVICE static double size_of(double x) {
    constexpr std::int64_t kLimit = std::int64_t{1023 + 300} << 52U;
    return bit_cast<double>(smaller(bit_cast<std::int64_t>(std::fabs(x)), kLimit));
  }
  DOTBENCH_HOST_DEVICE void add(double x, double /*x*/) {
    sum += std::fma(size_of(x), size_of(x), 0x1p-900);
  }
  DOTBENCH_HOST_DEVICE void merge(const ClampedSquares& other) { sum += other.sum; }
  // Whether that made no difference. The product of two such sums is in range too.
  DOTBENCH_HOST_DEVICE bool is_sound() const { return sum > 0x1p-500 && sum < 0x1p500; }
};

// The same, but a line of zeros is sound too.
struct UnscaledSquares {
  ClampedSquares clamped;
  double magnitudes;

  DOTBENCH_HOST_DEVICE void add(double x, double /*x*/) {
    clamped.add(x, x);
    magnitudes += ClampedSquares::size_of(x);
  }
  DOTBENCH_HOST_DEVICE void merge(const UnscaledSquares& other) {
    clamped.merge(other.clamped);
    magnitudes += other.magnitudes;
  }
  DOTBENCH_HOST_DEVICE bool is_zero() const { return bit_cast<std::uint64_t>(magnitudes) == 0; }
  DOTBENCH_HOST_DEVICE bool is_sound() const { return clamped.is_sound() || is_zero(); }
  DOTBENCH_HOST_DEVICE double squares() const { return is_zero() ? 0 : clamped.sum; }
};

DOTBENCH_HOST_DEVICE inline bool round_root(const UnscaledSquares& sums, double& root) {
  root = std::sqrt(sums.squares());
  return sums.is_sound();
}

template <>
struct ElementRule<Summand::square, NormOf<double, ScaledSquares>>
    : ElementRule<Summand::square, NormOf<double, UnscaledSquares>> {};

// A rule whose total is divided.
template <class Rule>
struct DividedRule : Rule {
  Divisor by;

  bool finish(const typename Rule::Total& total, typename Rule::Output& output) const {
    return quotient(total, by).finish(output);
  }
};

// What a vector loop calls in place of finish().
template <class Rule>
bool finish_lane(const Rule& rule, const typename Rule::Total& total,
                 typename Rule::Output& output) {
  return rule.finish(total, output);
}

// The bits of round_quotient without its branches. No rule is given an empty line.
template <class Real>
Real mean_in_lane(const SumWithSpare<Real>& total, const Divisor& by) {
  using Bits = typename Format<Real>::Bits;
  const Bits fits = Bits{0} - Bits{is_finite(total.sum)};
  const auto either = [fits](Real usual, Real spare) {
    return bit_cast<Real>((bit_cast<Bits>(usual) & fits) | (bit_cast<Bits>(spare) & ~fits));
  };
  const double sum = either(total.sum, total.reduced);
  const double mean =
      Format<Real>::kDouble ? sum / static_cast<double>(by.count) : sum * by.inverse;
  return static_cast<Real>(mean) * either(1, 1 / total.kDown);
}

template <class Out, class Real>
bool finish_lane(
    const DividedRule<ElementRule<Summand::value, DotOf<Out, SumWithSpare<Real>>>>& rule,
    const PlainMean<Out>& total, Out& output) {
  if constexpr (kIsComplex<Out>) {
    output = {mean_in_lane(total.parts[0], rule.by), mean_in_lane(total.parts[1], rule.by)};
  } else {
    output = mean_in_lane(total.parts[0], rule.by);
  }
  return true;
}

}  // namespace dotbench::detail::host
