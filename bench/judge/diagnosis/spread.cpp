#include "judge/diagnosis/spread.hpp"

#include <algorithm>

#include "dotbench/cpu/threads.hpp"
#include "judge/judge.hpp"

namespace dotbench::bench::diagnosis {
namespace {

// Then no order rounds, if `step` is the last place of the sum of the magnitudes.
template <class Real>
bool are_multiples_of(const Factors<Real>& factors, double step) {
  for (Index i = 0; i < factors.size; ++i) {
    const Real product = detail::multiply_once(factors.x[i], factors.y[i]);
    const bool is_exact = std::fma(factors.x[i], factors.y[i], -product) == 0;
    if (!is_exact || std::fmod(product, step) != 0) return false;
  }
  return true;
}

// Products that overflow or underflow 16 bits are more than rounding, and do not count.
double add_narrow_products(const Products& products, double exact, double magnitude) {
  const Type type = products.element_type();
  if (size_of(type) != 2) return exact;
  double sum = 0;
  products.for_each_product([&](long double p) { sum += round_to(type, static_cast<double>(p)); });
  const double result = products.finish().in_double(sum);
  const double reach = std::ldexp(magnitude, -format_of(type).precision);
  return std::fabs(result - exact) <= reach ? round_to(Type::f32, result) : exact;
}

// What one loop errs by if its roundings fall at random, at six standard deviations. Each errs by
// about 0.42 u times the partial sum. It is never more than a mean term for a lone sum: there a
// lost term is likelier than one loop, which is how libraries add only down the columns of a
// matrix.
double radius_by_chance(const Products& products, double magnitude) {
  if (!(magnitude > 0) || std::isinf(magnitude)) return 0;
  long double count = 0;
  long double sum = 0;
  long double squares = 0;
  long double in_order = 0;  // The squares of the partial sums.
  products.for_each_product([&](long double product) {
    if (product == 0) return;
    ++count;
    sum += product;
    squares += product * product;
    in_order += sum * sum;
  });
  const long double shuffled = count * (sum * sum / 3 + squares / 6);
  const long double partials =
      products.finish().squared_partials(std::max(in_order, shuffled), count, sum);
  const long double radius =
      std::ldexp(2.5L * std::sqrt(partials), -format_of(products.real_type()).precision);
  const long double mean_term = magnitude / count / products.finish().degree;
  return static_cast<double>(products.is_one_of_many_sums() ? radius : std::min(radius, mean_term));
}

bool is_within(const Spread& spread, const PrintedNumber& number, double radius) {
  if (spread.is_complex_product && is_other_complex_infinity(number.value, spread.exact))
    return true;
  if (spread.may_be_nan && std::isnan(number.value)) return true;
  const double distance = std::min(std::fabs(number.value - spread.exact),
                                   std::fabs(number.value - spread.of_narrow_products));
  return number.matches(spread.exact) || distance <= radius + number.slack;
}

}  // namespace

std::optional<double> find_stall(const Products& products, Type accumulator) {
  const Index last_tenth = products.terms() - products.terms() / 10;
  long double whole = 0;
  double sum = 0;
  double peak = 0;
  Estimate lost;
  Estimate lost_at_the_end;
  Index late_terms = 0;
  Index late_losses = 0;
  products.for_each_term([&](Index k, const Estimate& exact_term) {
    whole += exact_term.sum;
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

  const auto exact = static_cast<double>(whole);
  const double error = std::fabs(exact - sum);
  const auto explains_the_error = [&](const Estimate& terms) {
    return std::fabs(terms.sum) >= std::max<long double>(error / 2, 0.9 * terms.magnitude);
  };
  const bool stopped = explains_the_error(lost_at_the_end);
  const bool all_but_stopped =
      explains_the_error(lost) && 2 * late_losses > late_terms && error >= std::fabs(exact) / 100;
  const bool cancelled = std::fabs(sum) < peak / 2;
  const bool matters = std::isfinite(error) && error >= 4 * ulp_of(sum, format_of(accumulator));
  if (!matters || cancelled || !(stopped || all_but_stopped)) return std::nullopt;
  return round_to(accumulator, products.finish().in_double(sum));
}

Spread::Spread(const Products& products, const std::vector<SummationOrder>& orders)
    : exact(products.exact()),
      of_narrow_products(exact),
      is_complex_product(products.are_complex()) {
  values.resize(orders.size());
  detail::host::parallel_for(
      static_cast<Index>(orders.size()),
      detail::host::team_for(0, static_cast<double>(products.size())), [&](Index o) {
        values[o] =
            orders[o].own != nullptr ? orders[o].own(products) : products.add_in_order(orders[o]);
      });
  if (!std::isfinite(exact)) return;
  ulp = ulp_of(exact, format_of(products.real_type()));
  products.measure(*this, orders);
}

void Products::measure(Spread& spread, const std::vector<SummationOrder>& orders) const {
  spread.magnitude =
      finish().rescales ? spread.exact : static_cast<double>(finish().of(estimate().magnitude));
  spread.of_narrow_products = add_narrow_products(*this, spread.exact, spread.magnitude);
  spread.stall = find_stall(*this, real_type());
  // Where one loop stalls, so do a few vector lanes, only later.
  const double too_far = spread.stall ? std::fabs(*spread.stall - spread.exact) / 8 : HUGE_VAL;
  double worst_of_libraries = 0;
  for (std::size_t o = 0; o < orders.size(); ++o) {
    const double error = std::fabs(spread.values[o] - spread.exact);
    if (orders[o].poor && orders[o].of_libraries && std::isfinite(error)) {
      spread.of_libraries.push_back(spread.values[o]);
      worst_of_libraries = std::max(worst_of_libraries, error);
    }
    if (!(error < too_far) || orders[o].own != nullptr) continue;
    spread.worst_error = std::max(spread.worst_error, error);
    if (!orders[o].poor) spread.worst_good_error = std::max(spread.worst_good_error, error);
  }
  const double step = ulp_of(spread.magnitude, format_of(real_type()));
  const auto never_rounds = [&](const auto& factors) { return are_multiples_of(factors, step); };
  if (spread.worst_error == 0 && !finish().rounds && visit(never_rounds)) return;
  // Adding the positive and the negative terms apart errs by so much. A good order of a long sum
  // never holds so large a partial sum.
  const double apart = 2 * step;
  const double share = std::min(1.0, 32 / std::sqrt(static_cast<double>(size())));
  // An error as large as this comes from a bias, which differs little among like orders.
  const double biased = spread.magnitude / 1000;
  const double of_good_orders =
      std::min(kMargin * spread.worst_good_error, spread.worst_good_error + biased);
  // A library with another number of lanes or threads errs by something between.
  const double between = std::min(worst_of_libraries, biased);
  spread.chance_radius = radius_by_chance(*this, spread.magnitude);
  spread.good_radius = std::max({of_good_orders, between, spread.chance_radius}) +
                       std::max(2 * spread.ulp, share * apart);
  spread.radius = std::max(kMargin * spread.worst_error + apart, spread.good_radius);
}

bool Spread::is_beside(const PrintedNumber& number, double value) const {
  if (!std::isfinite(value) || radius == 0) return false;
  const double distance = std::fabs(number.value - value);
  return distance <= number.slack + 2 * ulp + std::fabs(value - exact) / 500;
}

bool Spread::admits(const PrintedNumber& number) const {
  const auto gives = [&](double value) {
    return number.matches(value) || is_beside(number, value);
  };
  return is_within(*this, number, radius) || admits_without_poor_orders(number) ||
         std::any_of(values.begin(), values.end(), gives);
}

bool Spread::admits_without_poor_orders(const PrintedNumber& number) const {
  const auto gives = [&](double value) {
    PrintedNumber loosely = number;
    loosely.slack += chance_radius;
    return is_beside(loosely, value);
  };
  return is_within(*this, number, good_radius) ||
         std::any_of(of_libraries.begin(), of_libraries.end(), gives);
}

}  // namespace dotbench::bench::diagnosis
