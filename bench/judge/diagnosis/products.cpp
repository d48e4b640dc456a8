#include "judge/diagnosis/products.hpp"

#include <algorithm>
#include <limits>

#include "judge/judge.hpp"
#include "model/problem.hpp"
#include "model/types.hpp"

namespace dotbench::bench {
namespace diagnosis {
namespace {

bool is_contiguous_vector(const Array& array) {
  return array.data && array.layout.rank == 1 && array.layout.strides[0] == 1;
}

template <class Real>
bool can_read_in_place(const Computation& computation) {
  const Problem& problem = computation.problem;
  const Operation& op = operation(problem.op);
  const bool has_y =
      op.reads_y ? op.y_follows_x && is_contiguous_vector(problem.y) : op.factors == 2;
  const Extent extent = extent_of(problem);
  return has_y && extent.outputs == 1 && extent.longest() == problem.x.layout.size() &&
         is_contiguous_vector(problem.x) && parts_of(problem.type) == 1 &&
         size_of(problem.type) == sizeof(Real) && !computation.keeps && !computation.narrows &&
         computation.padding == 0 && computation.repeated == 0;
}

template <class Real>
Factors<Real> factors_of(const Computation& computation, Index entry) {
  const Problem& problem = computation.problem;
  const Index wanted = entry % result_parts(problem);
  const Index all_terms = extent_of(problem).length_of(entry / result_parts(problem));
  const Index length = std::min(computation.length.value_or(all_terms), all_terms);
  Factors<Real> factors;
  if (can_read_in_place<Real>(computation)) {
    const Array& second = array_of(problem, second_side(problem));
    factors.x = static_cast<const Real*>(problem.x.data.get()) + problem.x.offset;
    factors.y = static_cast<const Real*>(second.data.get()) + second.offset;
    factors.size = length;
    return factors;
  }

  const Operation& op = operation(problem.op);
  const int parts = parts_of(problem.type);
  const Narrowing narrows = computation.narrows;
  const auto push = [&](Complex<double> x, Complex<double> y) {
    for (const auto& [part, a, b] : op.products(parts, x, y)) {
      if (part != wanted) continue;
      factors.own_x.push_back(static_cast<Real>(narrows != nullptr ? narrows(a) : a));
      factors.own_y.push_back(static_cast<Real>(narrows != nullptr ? narrows(b) : b));
    }
  };
  factors.own_x.reserve((length + computation.repeated + computation.padding) * parts);
  factors.own_y.reserve(factors.own_x.capacity());
  computation.for_each_term(entry, push);
  for (Index k = 0; k < computation.padding; ++k) push({1, 0}, {1, 0});
  factors.read_own();
  return factors;
}

// A sound norm keeps its squares in range. A power of two does so, and changes no rounding.
template <class Real>
int scale_into_range(Factors<Real>& factors) {
  Real largest = 0;
  for (Index i = 0; i < factors.size; ++i) largest = std::max(largest, std::fabs(factors.x[i]));
  if (largest == 0 || std::isinf(largest)) return 0;
  const int exponent = std::ilogb(largest);
  if (std::abs(exponent) < std::numeric_limits<Real>::max_exponent / 4) return 0;
  std::vector<Real> scaled(factors.x, factors.x + factors.size);
  for (Real& value : scaled) value = std::ldexp(value, -exponent);
  factors.own_x = std::move(scaled);
  factors.x = factors.y = factors.own_x.data();
  return exponent;
}

template <class Real>
Real exact_result(const Factors<Real>& factors, const Finish& finish, int scale) {
  ExactSum<Real> sum{};
  for (Index i = 0; i < factors.size; ++i) sum.add(factors.x[i], factors.y[i]);
  return std::ldexp(finish.rounded(sum), scale);
}

}  // namespace

std::unique_ptr<const Products> Computation::products(Index entry) const {
  return judged(problem.op).products_behind(*this, entry);
}

Products::Products(const Computation& computation, AnyFactors factors)
    : factors_(std::move(factors)),
      element_type_(computation.problem.type),
      real_type_(computation.in_float ? Type::f32 : type_of(natural_scalar(element_type_))),
      per_term_(operation(computation.problem.op).products_per_term(parts_of(element_type_))),
      finish_(judged(computation.problem.op).finish(computation.count())),
      are_complex_(has_complex_products(computation.problem)),
      is_one_of_many_sums_(extent_of(computation.problem).outputs > 1) {
  if (finish_->rescales) scale_ = std::visit([](auto& f) { return scale_into_range(f); }, factors_);
}

Index Products::size() const {
  return visit([](const auto& factors) { return factors.size; });
}

Estimate Products::term(Index k) const {
  return visit([&](const auto& f) { return term_of(f, k, std::ldexp(1.0L, 2 * scale_)); });
}

Estimate Products::estimate() const {
  Estimate total;
  for_each_term([&](Index, const Estimate& term) { total.add(term); });
  return total;
}

// Narrow factors have few bits, so that a double holds each product and a short sum of them.
Estimate Products::estimate(Narrowing narrows) const {
  constexpr Index kRun = 1024;
  const double unit = std::ldexp(1.0, scale_);
  Estimate total;
  visit([&](const auto& factors) {
    for (Index first = 0; first < factors.size; first += kRun) {
      double sum = 0;
      double magnitude = 0;
      for (Index i = first; i < std::min(first + kRun, factors.size); ++i) {
        const double product = narrows(unit * factors.x[i]) * narrows(unit * factors.y[i]);
        sum += product;
        magnitude += std::fabs(product);
      }
      total.add({sum, magnitude});
    }
  });
  return total;
}

double Products::exact() const {
  return visit(
      [&](const auto& factors) -> double { return exact_result(factors, *finish_, scale_); });
}

}  // namespace diagnosis

std::unique_ptr<const diagnosis::Products> JudgedOperation::products_behind(
    const diagnosis::Computation& computation, Index entry) const {
  using diagnosis::factors_of;
  using diagnosis::Products;
  if (computation.in_float || natural_scalar(computation.problem.type) != Scalar::f64)
    return std::make_unique<Products>(computation, factors_of<float>(computation, entry));
  return std::make_unique<Products>(computation, factors_of<double>(computation, entry));
}

}  // namespace dotbench::bench
