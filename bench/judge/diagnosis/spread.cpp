#include "judge/diagnosis/spread.hpp"

#include <algorithm>

namespace dotbench::bench::diagnosis {
namespace {

template <class Real>
bool one_loop_rounds(const Factors<Real>& factors) {
  Real sum = 0;
  for (Index i = 0; i < factors.size; ++i) {
    const Real product = detail::multiply_once(factors.x[i], factors.y[i]);
    const detail::RoundedSum<Real> next = detail::two_sum(sum, product);
    if (next.error != 0 || std::fma(factors.x[i], factors.y[i], -product) != 0) return true;
    sum = next.sum;
  }
  return false;
}

}  // namespace

std::optional<double> find_stall(const Products& products, Type accumulator, double exact) {
  const Index last_tenth = products.terms() - products.terms() / 10;
  double sum = 0;
  double peak = 0;
  Estimate lost;
  Estimate lost_at_the_end;
  Index late_terms = 0;
  Index late_losses = 0;
  products.for_each_term([&](Index k, const Estimate& exact_term) {
    const double term = round_to(accumulator, static_cast<double>(exact_term.sum));
    if (term == 0) return;
    const double next = round_to(accumulator, sum + term);
    late_terms += k >= last_tenth ? 1 : 0;
    if (next == sum) {
      lost.add(exact_term);
      lost_at_the_end.add(exact_term);
      late_losses += k >= last_tenth ? 1 : 0;
    } else {
      sum = next;
      peak = std::max(peak, std::fabs(next));
      lost_at_the_end = {};
    }
  });

  const double error = std::fabs(exact - sum);
  const auto explains_the_error = [&](const Estimate& terms) {
    return std::fabs(terms.sum) >= std::max<long double>(error / 2, 0.9 * terms.magnitude);
  };
  const bool stopped = explains_the_error(lost_at_the_end);
  const bool all_but_stopped =
      explains_the_error(lost) && 2 * late_losses > late_terms && error >= std::fabs(exact) / 100;
  const bool cancelled = std::fabs(sum) < peak / 2;
  const bool matters = std::isfinite(error) && error >= 4 * ulp_of(sum, format_of(accumulator));
  if (matters && !cancelled && (stopped || all_but_stopped)) return sum;
  return std::nullopt;
}

Spread::Spread(const Products& products, const std::vector<SummationOrder>& orders)
    : exact(products.exact()), magnitude(products.estimate().magnitude) {
  for (const SummationOrder& order : orders) values.push_back(add_in_order(products, order));
  if (!std::isfinite(exact)) return;
  ulp = ulp_of(exact, format_of(products.real_type()));
  const std::optional<double> stall = find_stall(products, products.real_type(), exact);
  // Where one loop stalls, so do a few vector lanes, only later.
  const double too_far =
      stall ? std::min(std::fabs(*stall - exact) / 8, std::fabs(exact) / 1000) : HUGE_VAL;
  for (const double value : values) {
    const double error = std::fabs(value - exact);
    if (error < too_far) worst_error = std::max(worst_error, error);
  }
  if (worst_error > 0 || products.visit([](const auto& f) { return one_loop_rounds(f); })) {
    radius = kMargin * worst_error + 2 * ulp;
  }
}

bool Spread::admits(const PrintedNumber& number) const {
  const auto matches = [&](double value) { return number.matches(value); };
  return matches(exact) || std::any_of(values.begin(), values.end(), matches) ||
         std::fabs(number.value - exact) <= radius + number.slack;
}

}  // namespace dotbench::bench::diagnosis
