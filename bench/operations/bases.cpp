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

TermProducts SumOfElements::products(int parts, Complex<double> x, Complex<double> /*y*/) const {
  return {parts, {{0, x.re, 1}, {1, x.im, 1}}};
}

}  // namespace dotbench::bench
