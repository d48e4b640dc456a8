#include "judge/diagnosis/products.hpp"

#include "dotbench/core/exact_sum.hpp"
#include "model/problem.hpp"
#include "model/types.hpp"

namespace dotbench::bench::diagnosis {
namespace {

bool is_contiguous_vector(const Array& array) {
  return array.data && array.layout.rank == 1 && array.layout.strides[0] == 1;
}

template <class Real>
Factors<Real> factors_of(const Computation& computation, Index entry) {
  const Problem& problem = computation.problem;
  const Operation& op = operation(problem.op);
  const Index length = computation.length.value_or(extent_of(problem).length);
  const int parts = parts_of(problem.type);
  Factors<Real> factors;
  if (op.elementwise() && parts == 1 && size_of(problem.type) == sizeof(Real) &&
      !computation.keeps && is_contiguous_vector(problem.x) && is_contiguous_vector(problem.y)) {
    factors.x = static_cast<const Real*>(problem.x.data.get()) + problem.x.offset;
    factors.y = static_cast<const Real*>(problem.y.data.get()) + problem.y.offset;
    factors.size = length;
    return factors;
  }

  const ElementReader x(problem, Side::x);
  const ElementReader y(problem, Side::y);
  const Index y_size = problem.y.layout.size();
  const Index place = entry / parts;
  const Index output = computation.shown_outputs.empty() ? place : computation.shown_outputs[place];
  const auto push = [&](double a, double b) {
    factors.own_x.push_back(static_cast<Real>(a));
    factors.own_y.push_back(static_cast<Real>(b));
  };
  for (Index k = 0; k < length; ++k) {
    if (computation.keeps && !computation.keeps(k)) continue;
    const TermPositions at = op.term(problem, output, k);
    // A wrong base reads just outside y, where there is usually a zero.
    if (at.y < 0 || at.y >= y_size) continue;
    if (parts == 1) {
      push(x[at.x].re, y[at.y].re);
    } else {
      detail::for_real_products(detail::conjugated(x[at.x], op.conjugates), y[at.y],
                                static_cast<int>(entry % parts), push);
    }
  }
  factors.x = factors.own_x.data();
  factors.y = factors.own_y.data();
  factors.size = static_cast<Index>(factors.own_x.size());
  return factors;
}

template <class Real>
double exact_sum_of(const Factors<Real>& factors) {
  ExactSum<Real> sum{};
  for (Index i = 0; i < factors.size; ++i) sum.add(factors.x[i], factors.y[i]);
  return sum.round();
}

}  // namespace

Products::Products(const Computation& computation, Index entry)
    : per_term_(parts_of(computation.problem.type)) {
  if (natural_scalar(computation.problem.type) == Scalar::f64 && !computation.in_float) {
    factors_ = factors_of<double>(computation, entry);
  } else {
    factors_ = factors_of<float>(computation, entry);
  }
}

Index Products::size() const {
  return visit([](const auto& factors) { return factors.size; });
}

Estimate Products::estimate() const {
  Estimate total;
  for_each_term([&](Index, const Estimate& term) { total.add(term); });
  return total;
}

double Products::exact() const {
  return visit([](const auto& factors) { return exact_sum_of(factors); });
}

}  // namespace dotbench::bench::diagnosis
