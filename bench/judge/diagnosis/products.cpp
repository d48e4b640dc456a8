#include "judge/diagnosis/products.hpp"

#include <algorithm>
#include <limits>

#include "judge/diagnosis/orders.hpp"
#include "judge/judge.hpp"
#include "model/problem.hpp"
#include "model/types.hpp"

namespace dotbench::bench::diagnosis {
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
  return has_y && statistic_of(problem) == nullptr && !op.is_ragged &&
         is_contiguous_vector(problem.x) && parts_of(problem.type) == 1 &&
         size_of(problem.type) == sizeof(Real) && !computation.keeps && !computation.narrows &&
         computation.padding == 0 && computation.repeated == 0;
}

template <class Real>
Factors<Real> factors_of(const Computation& computation, Index entry) {
  const Problem& problem = computation.problem;
  const Operation& op = operation(problem.op);
  const Index place = entry / result_parts(problem);
  const Index output = computation.shown_outputs.empty() ? place : computation.shown_outputs[place];
  const Index all_terms = extent_of(problem).length_of(output);
  const Index length = std::min(computation.length.value_or(all_terms), all_terms);
  const Array& second = array_of(problem, second_side(problem));
  Factors<Real> factors;
  if (can_read_in_place<Real>(computation)) {
    factors.x = static_cast<const Real*>(problem.x.data.get()) + problem.x.offset;
    factors.y = static_cast<const Real*>(second.data.get()) + second.offset;
    factors.size = length;
    return factors;
  }

  const ElementReader x(problem, Side::x);
  const ElementReader y(problem, second_side(problem));
  const Index y_size = second.layout.size();
  const int parts = parts_of(problem.type);
  const Index wanted = entry % result_parts(problem);
  const Narrowing narrows = computation.narrows;
  const bool is_statistic = statistic_of(problem) != nullptr;
  const auto push = [&](Complex<double> of_x, Complex<double> of_y) {
    const Type kept = computation.in_float ? Type::f32 : Type::f64;
    for (const auto& [part, a, b] :
         is_statistic ? TermProducts{1, {{0, round_to(kept, of_x.re), round_to(kept, of_y.re)}}}
                      : op.products(parts, of_x, of_y)) {
      if (part != wanted) continue;
      factors.own_x.push_back(static_cast<Real>(narrows != nullptr ? narrows(a) : a));
      factors.own_y.push_back(static_cast<Real>(narrows != nullptr ? narrows(b) : b));
    }
  };
  factors.own_x.reserve((length + computation.repeated + computation.padding) * parts);
  factors.own_y.reserve(factors.own_x.capacity());
  for (Index turn = 0; turn < length + computation.repeated; ++turn) {
    const Index k = turn < length ? turn : computation.first_repeated + turn - length;
    if (k >= all_terms || (computation.keeps && !computation.keeps(k))) continue;
    const TermPositions at = op.term(problem, output, k);
    // A wrong base reads just outside y, where there is usually a zero.
    if (at.y < 0 || at.y >= y_size) continue;
    push(x[at.x], y[at.y]);
  }
  const Complex<double> pad = {is_statistic ? 0.0 : 1.0, 0};
  for (Index k = 0; k < computation.padding; ++k) push(pad, pad);
  factors.x = factors.own_x.data();
  factors.y = factors.own_y.data();
  factors.size = static_cast<Index>(factors.own_x.size());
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

Products::Products(const Computation& computation, Index entry)
    : element_type_(computation.problem.type),
      real_type_(computation.in_float ? Type::f32 : type_of(natural_scalar(element_type_))),
      statistic_(statistic_of(computation.problem)),
      count_{computation.finished_as.value_or(extent_of(computation.problem).length),
             computation.problem.ddof},
      per_term_(operation(computation.problem.op).products_per_term(parts_of(element_type_))),
      finish_(judged(computation.problem.op).finish(count_.terms)),
      are_complex_(has_complex_products(computation.problem)),
      is_one_of_many_sums_(extent_of(computation.problem).outputs > 1) {
  if (real_type_ == Type::f64 || statistic_ != nullptr) {
    factors_ = factors_of<double>(computation, entry);
  } else {
    factors_ = factors_of<float>(computation, entry);
  }
  if (finish_->rescales) scale_ = std::visit([](auto& f) { return scale_into_range(f); }, factors_);
}

Index Products::size() const {
  return visit([](const auto& factors) { return factors.size; });
}

Estimate Products::term(Index k) const {
  return visit([&](const auto& f) { return term_of(f, k, std::ldexp(1.0L, 2 * scale_)); });
}

// The magnitude is the result on the elements' magnitudes, where that removes a cancellation.
Estimate Products::estimate_of(const Values& x, const Values& y) const {
  const Simulator in = simulator(pairwise_order(), Type::f64, Type::f64);
  const double value = statistic_->formula(x, y, count_, in);
  if (!statistic_->has_signed_terms) return {value, value};
  const auto magnitudes = [&](const Values& of) {
    return in.each(of, [&](std::size_t i) { return std::fabs(of[i]); });
  };
  const double magnitude = statistic_->formula(magnitudes(x), magnitudes(y), count_, in);
  return {value, std::isnan(magnitude) ? 0 : magnitude};
}

Estimate Products::estimate() const {
  if (statistic_ != nullptr) return estimate_of(elements().own_x, elements().own_y);
  Estimate total;
  for_each_term([&](Index, const Estimate& term) { total.add(term); });
  return total;
}

// Narrow factors have few bits, so that a double holds each product and a short sum of them.
Estimate Products::estimate(Narrowing narrows) const {
  if (statistic_ != nullptr) {
    Values x = elements().own_x;
    Values y = elements().own_y;
    for (Values* values : {&x, &y})
      std::transform(values->begin(), values->end(), values->begin(), narrows);
    return estimate_of(x, y);
  }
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
  if (statistic_ != nullptr) {
    // With another count than it has terms, it is no statistic, and only the formula says what it
    // is.
    if (count_.terms != size()) return round_to(real_type_, static_cast<double>(estimate().sum));
    return statistic_->reference_of(elements().own_x, elements().own_y, count_, real_type_)
        .exact[0];
  }
  return visit(
      [&](const auto& factors) -> double { return exact_result(factors, *finish_, scale_); });
}

}  // namespace dotbench::bench::diagnosis
