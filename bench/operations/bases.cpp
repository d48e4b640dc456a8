#include "operations/bases.hpp"

#include <array>
#include <utility>

namespace dotbench::bench {
namespace {

template <int... kOps>
auto define_all(std::integer_sequence<int, kOps...> /*ops*/) {
  return std::array{define<static_cast<Op>(kOps)>()...};
}

}  // namespace

const JudgedOperation& judged(Op op) {
  static const auto kAll = define_all(std::make_integer_sequence<int, kOpCount>());
  return *kAll.at(static_cast<std::size_t>(op));
}

const Operation& operation(Op op) { return judged(op); }

SumOfProducts::SumOfProducts() {
  reads_y = true;
  factors = 2;
}

TermProducts SumOfProducts::products(int parts, Complex<double> x, Complex<double> y) const {
  return {parts * parts, {{0, x.re, y.re}, {0, x.im, -y.im}, {1, x.re, y.im}, {1, x.im, y.re}}};
}

void SumOfElements::check(const Problem& problem) const {
  Layout x = problem.x.layout;
  if (!problem.axis) return;
  if (*problem.axis < 0 || *problem.axis >= x.rank) {
    throw LayoutError("the axis is " + std::to_string(*problem.axis) + ", but x has the shape " +
                      format_shape(x) + ", whose dimensions count from 0 to " +
                      std::to_string(x.rank - 1));
  }
  x.shape[*problem.axis] = 1;  // Empty sums can be too many to count.
  detail::make_layout(Shape(x.shape, x.shape + x.rank), Shape(x.rank, 0));
}

Extent SumOfElements::extent(const Problem& problem) const {
  if (!problem.axis) return Operation::extent(problem);
  const Layout& x = problem.x.layout;
  Extent lines{1, x.shape[*problem.axis]};
  for (int d = 0; d < x.rank; ++d) lines.outputs *= d == *problem.axis ? 1 : x.shape[d];
  return lines;
}

TermPositions SumOfElements::term(const Problem& problem, Index output, Index k) const {
  if (!problem.axis) return {k, k};
  const Layout& x = problem.x.layout;
  Index inner = 1;
  for (int d = *problem.axis + 1; d < x.rank; ++d) inner *= x.shape[d];
  const Index position = (output / inner * x.shape[*problem.axis] + k) * inner + output % inner;
  return {position, position};
}

TermProducts SumOfElements::products(int parts, Complex<double> x, Complex<double> /*y*/) const {
  return {parts, {{0, x.re, 1}, {1, x.im, 1}}};
}

}  // namespace dotbench::bench
