// Means, variances, cosines and distances on the CPU. cpu.hpp includes it, and says what holds for
// every call. With an `axis`, the results are dense and row-major in the other dimensions.
#pragma once

#include "dotbench/cpu/statistic_lanes.hpp"

namespace dotbench {
namespace detail::host {

template <class Total, class T>
bool divide(const ViewLoader<T>& x, Index size, const Divisor& by, int threads,
            typename Total::Output& result) {
  require_result_type<Summand::value, T, typename Total::Output>();
  return quotient(reduce<Total>(Terms<T>{x, nullptr, size}, threads), by).finish(result);
}

// Each of these takes a loader, its size and the threads.
template <class Total>
auto plain_quotient(Index ddof) {
  divisor_of(0, ddof);  // It may throw, which a thread must not.
  return [ddof](const auto& x, Index size, int threads) {
    typename Total::Output result;
    divide<Total>(x, size, divisor_of(size, ddof), threads, result);
    return result;
  };
}

template <class T, class Out>
Out exact_quotient(const ViewLoader<T>& x, Index size, int threads) {
  using Totals = ElementTotals<Summand::value, T, Out>;
  Out mean;
  if (can_prove<RealOf<Out>>() &&
      divide<typename Totals::Proven>(x, size, divisor_of(size), threads, mean)) {
    return mean;
  }
  divide<typename Totals::Fixed>(x, size, {size, 0, 0}, threads, mean);
  return mean;
}

template <class T, class ReduceLine>
auto reduce_as_one_line(const View<T>& x, int threads, const ReduceLine& reduce_line) {
  const View<T> merged = merge_dimensions(x, x).first;
  return reduce_line(ViewLoader<T>(merged), merged.size(), threads);
}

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

template <class Method, class T>
void reduce_pairs(const Method& method, const View<T>& x, const View<T>& y, int axis,
                  Result<T>* results, int threads) {
  const auto both = lines_along(x, y, axis);
  const Index size = both.first.first.size();
  for_each_row<T>(both.first.starts.size(), size, threads, [&](Index row, int row_threads) {
    const auto line_of = [row](const Lines<T>& lines) {
      return ViewLoader<T>(lines.first.data() + lines.starts.offset_of(row), lines.first.layout());
    };
    const ViewLoader<T> of_y = line_of(both.second);
    results[row] = method(Terms<T>{line_of(both.first), &of_y, size}, row_threads);
  });
}

}  // namespace detail::host

namespace cpu {

// The sum, divided by the number of elements, or NaN with none. A sum that overflows does no harm.
// For the means and var, `Out` may be double where the usual result is float.
template <class T, class Out = Result<T>>
Out mean(const View<T>& x, int threads = 0) {
  const auto of_line = detail::host::plain_quotient<detail::PlainMean<Out>>(0);
  return detail::host::reduce_as_one_line(x, threads, of_line);
}
template <class T, class Out>
void mean(const View<T>& x, int axis, Out* results, int threads = 0) {
  const auto of_line = detail::host::plain_quotient<detail::PlainMean<Out>>(0);
  detail::host::reduce_lines(x, axis, results, threads, of_line);
}

// The true mean, rounded once.
template <class T, class Out = Result<T>>
Out exact_mean(const View<T>& x, int threads = 0) {
  return detail::host::reduce_as_one_line(x, threads, detail::host::exact_quotient<T, Out>);
}
template <class T, class Out>
void exact_mean(const View<T>& x, int axis, Out* results, int threads = 0) {
  detail::host::reduce_lines(x, axis, results, threads, detail::host::exact_quotient<T, Out>);
}

// The squared deviations from the mean, over n - ddof, as in NumPy. It is never negative.
template <class T, class Out = Result<T>>
Out var(const View<T>& x, Index ddof = 0, int threads = 0) {
  const auto of_line = detail::host::plain_quotient<detail::Variance<Out>>(ddof);
  return detail::host::reduce_as_one_line(x, threads, of_line);
}
template <class T, class Out>
void var(const View<T>& x, int axis, Out* results, Index ddof = 0, int threads = 0) {
  const auto of_line = detail::host::plain_quotient<detail::Variance<Out>>(ddof);
  detail::host::reduce_lines(x, axis, results, threads, of_line);
}

// x . y / (|x| |y|), within [-1, 1], for finite elements of any size. With a zero vector it is 0.
template <class T>
Result<T> cosine(const View<T>& x, const View<T>& y, int threads = 0) {
  return detail::host::dot(detail::host::OfPairs<detail::Cosine>{}, x, y, false, threads);
}
template <class T>
void cosine(const View<T>& x, const View<T>& y, int axis, Result<T>* results, int threads = 0) {
  detail::host::reduce_pairs(detail::host::OfPairs<detail::Cosine>{}, x, y, axis, results, threads);
}

// The sum of (x - y)^2.
template <class T>
Result<T> sqdist(const View<T>& x, const View<T>& y, int threads = 0) {
  return detail::host::dot(detail::host::OfPairs<detail::SquaredDistance>{}, x, y, false, threads);
}
template <class T>
void sqdist(const View<T>& x, const View<T>& y, int axis, Result<T>* results, int threads = 0) {
  detail::host::reduce_pairs(detail::host::OfPairs<detail::SquaredDistance>{}, x, y, axis, results,
                             threads);
}

}  // namespace cpu
}  // namespace dotbench
