// Means, variances, cosines and distances on the CPU. cpu.hpp includes it, and says what holds for
// every call. With an `axis`, the results are dense and row-major in the other dimensions.
#pragma once

#include "dotbench/cpu/statistic_lanes.hpp"

namespace dotbench {
namespace detail::host {

template <class Total, class T>
bool divide(const Terms<T>& terms, const Divisor& by, int threads, typename Total::Output& result) {
  require_result_type<Summand::value, T, typename Total::Output>();
  return quotient(reduce<Total>(terms, threads), by).finish(result);
}

// Gives a function of one line's terms and the threads.
template <class Total>
auto plain_quotient(const Divisor& by) {
  return [by](const auto& terms, int threads) {
    typename Total::Output result;
    divide<Total>(terms, by, threads, result);
    return result;
  };
}

template <class T, class Out>
Out exact_quotient(const Terms<T>& terms, int threads) {
  using Totals = ElementTotals<Summand::value, T, Out>;
  Out mean;
  if (can_prove<RealOf<Out>>() &&
      divide<typename Totals::Proven>(terms, divisor_of(terms.size), threads, mean)) {
    return mean;
  }
  divide<typename Totals::Fixed>(terms, {terms.size, 0, 0}, threads, mean);
  return mean;
}

template <class Total>
using MeanRule = DividedRule<ElementRule<Summand::value, Total>>;

// A method for dot().
template <template <class> class Total>
struct OfPairs {
  template <class T>
  Result<T> operator()(const Terms<T>& terms, int threads) const {
    require_real<T>();
    Result<T> result;
    reduce<Total<T>>(terms, threads).finish(result);
    return result;
  }
};

template <class Rule, template <class> class Total, class T>
void reduce_pairs(const View<T>& x, const View<T>& y, int axis, Result<T>* results, int threads) {
  const auto lines = lines_along(x, y, axis);
  reduce_lines(Rule{}, lines.first, lines.second, results, threads, OfPairs<Total>{});
}

}  // namespace detail::host

namespace cpu {

// The sum, divided by the number of elements, or NaN with none. A sum that overflows does no harm.
// For the means and var, `Out` may be double where the usual result is float.
template <class T, class Out = Result<T>>
Out mean(const View<T>& x, int threads = 0) {
  const auto of_line =
      detail::host::plain_quotient<detail::PlainMean<Out>>(detail::divisor_of(x.size()));
  return detail::host::reduce_as_one_line(x, threads, of_line);
}
template <class T, class Out>
void mean(const View<T>& x, int axis, Out* results, int threads = 0) {
  using Total = detail::PlainMean<Out>;
  const detail::Lines<T> lines = detail::lines_along(x, axis);
  const detail::Divisor by = detail::divisor_of(lines.first.size());
  detail::host::reduce_lines(detail::host::MeanRule<Total>{{}, by}, lines, lines, results, threads,
                             detail::host::plain_quotient<Total>(by));
}

// The true mean, rounded once.
template <class T, class Out = Result<T>>
Out exact_mean(const View<T>& x, int threads = 0) {
  return detail::host::reduce_as_one_line(x, threads, detail::host::exact_quotient<T, Out>);
}
template <class T, class Out>
void exact_mean(const View<T>& x, int axis, Out* results, int threads = 0) {
  using Rule = detail::host::MeanRule<detail::ProvenTotal<detail::Summand::value, Out>>;
  const detail::Lines<T> lines = detail::lines_along(x, axis);
  detail::host::reduce_lines(Rule{{}, detail::divisor_of(lines.first.size())}, lines, lines,
                             results, threads, detail::host::exact_quotient<T, Out>);
}

// The squared deviations from the mean, over n - ddof, as in NumPy. It is never negative.
template <class T, class Out = Result<T>>
Out var(const View<T>& x, Index ddof = 0, int threads = 0) {
  const auto of_line =
      detail::host::plain_quotient<detail::Variance<Out>>(detail::divisor_of(x.size(), ddof));
  return detail::host::reduce_as_one_line(x, threads, of_line);
}
template <class T, class Out>
void var(const View<T>& x, int axis, Out* results, Index ddof = 0, int threads = 0) {
  const detail::Lines<T> lines = detail::lines_along(x, axis);
  const detail::Divisor by = detail::divisor_of(lines.first.size(), ddof);
  detail::host::reduce_lines(detail::host::VarianceRule<Out>{{}, by}, lines, lines, results,
                             threads, detail::host::plain_quotient<detail::Variance<Out>>(by));
}

// x . y / (|x| |y|), within [-1, 1], for finite elements of any size. With a zero vector it is 0.
template <class T>
Result<T> cosine(const View<T>& x, const View<T>& y, int threads = 0) {
  return detail::host::dot(detail::host::OfPairs<detail::Cosine>{}, x, y, false, threads);
}
template <class T>
void cosine(const View<T>& x, const View<T>& y, int axis, Result<T>* results, int threads = 0) {
  detail::host::reduce_pairs<detail::host::CosineRule<Result<T>>, detail::Cosine>(x, y, axis,
                                                                                  results, threads);
}

// The sum of (x - y)^2.
template <class T>
Result<T> sqdist(const View<T>& x, const View<T>& y, int threads = 0) {
  return detail::host::dot(detail::host::OfPairs<detail::SquaredDistance>{}, x, y, false, threads);
}
template <class T>
void sqdist(const View<T>& x, const View<T>& y, int axis, Result<T>* results, int threads = 0) {
  using Rule = detail::host::PairRule<detail::SquaredDistance<Result<T>>>;
  detail::host::reduce_pairs<Rule, detail::SquaredDistance>(x, y, axis, results, threads);
}

}  // namespace cpu
}  // namespace dotbench
