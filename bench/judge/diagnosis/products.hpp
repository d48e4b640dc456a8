// The real products behind one entry of a result, for a right computation or a wrong one. A term
// that is one element is that times 1. An operation that has no one sum derives its own.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "inputs/operands.hpp"
#include "judge/judged_operation.hpp"

namespace dotbench::bench::diagnosis {

struct Spread;

using Narrowing = double (*)(double);

// What a program may really have computed.
struct Computation {
  explicit Computation(Problem of) : problem(std::move(of)) {}

  Problem problem;
  std::optional<Index> length;       // Only the first terms of each sum.
  std::function<bool(Index)> keeps;  // Only these terms.
  Index first_repeated = 0;          // The terms from here on are added once more,
  Index repeated = 0;                // so many of them.
  Index padding = 0;                 // Further terms of 1, or for a statistic of 0.
  std::vector<Index> shown_outputs;  // Which output the user saw at each place, if not in order.
  std::optional<Index> finished_as;  // As if each sum had so many terms.
  bool in_float = false;             // Although the data is double.
  Narrowing narrows = nullptr;       // What is left of each element.

  // Calls `see(x, y)` with the elements of each term that it adds to that entry, but the padding.
  template <class See>
  void for_each_term(Index entry, const See& see) const {
    const Operation& op = operation(problem.op);
    const Index place = entry / result_parts(problem);
    const Index output = shown_outputs.empty() ? place : shown_outputs[place];
    const Index all_terms = extent_of(problem).length_of(output);
    const Index end = std::min(length.value_or(all_terms), all_terms);
    const ElementReader x(problem, Side::x);
    const ElementReader y(problem, second_side(problem));
    const Index y_size = array_of(problem, second_side(problem)).layout.size();
    for (Index turn = 0; turn < end + repeated; ++turn) {
      const Index k = turn < end ? turn : first_repeated + turn - end;
      if (k >= all_terms || (keeps && !keeps(k))) continue;
      const TermPositions at = op.term(problem, output, k);
      // A wrong base reads just outside y, where there is usually a zero.
      if (at.y >= 0 && at.y < y_size) see(x[at.x], y[at.y]);
    }
  }

  Index count() const { return finished_as.value_or(extent_of(problem).length); }
  std::unique_ptr<const Products> products(Index entry) const;
};

// Contiguous real vectors are read where they lie. All else is copied.
template <class Real>
struct Factors {
  const Real* x = nullptr;
  const Real* y = nullptr;
  Index size = 0;
  std::vector<Real> own_x;
  std::vector<Real> own_y;

  void read_own() {
    x = own_x.data();
    y = own_y.data();
    size = static_cast<Index>(own_x.size());
  }
};

// Of a sum before it is finished. Far more precise than the result, but not exact.
struct Estimate {
  long double sum = 0;
  long double magnitude = 0;

  void add(const Estimate& other) {
    sum += other.sum;
    magnitude += other.magnitude;
  }
};

class Products {
 public:
  using AnyFactors = std::variant<Factors<float>, Factors<double>>;
  Products(const Computation& computation, AnyFactors factors);
  virtual ~Products() = default;

  // The factors of a norm may be scaled, so that their squares stay in range.
  template <class Visitor>
  auto visit(Visitor&& visitor) const {
    return std::visit(visitor, factors_);
  }

  // The result that a sum of those factors' products gives.
  template <class Real>
  Real result_of(Real sum) const {
    return unscaled(static_cast<Real>(finish_->in_double(sum)));
  }
  template <class Real>
  Real unscaled(Real norm) const {
    return std::ldexp(norm, scale_);
  }

  Index size() const;
  Index terms() const { return size() / per_term_; }
  Type element_type() const { return element_type_; }
  Type real_type() const { return real_type_; }
  const Finish& finish() const { return *finish_; }
  bool are_complex() const { return are_complex_; }
  bool is_one_of_many_sums() const { return is_one_of_many_sums_; }

  // These three undo the scale. A complex term may be two products.
  Estimate term(Index k) const;

  template <class See>
  void for_each_product(See&& see) const {
    const long double unit = std::ldexp(1.0L, 2 * scale_);
    visit([&](const auto& factors) {
      for (Index i = 0; i < factors.size; ++i) see(unit * factors.x[i] * factors.y[i]);
    });
  }

  // Calls `see(k, term)` in order.
  template <class See>
  void for_each_term(See&& see) const {
    const long double unit = std::ldexp(1.0L, 2 * scale_);
    visit([&](const auto& factors) {
      for (Index k = 0, end = terms(); k < end; ++k) see(k, term_of(factors, k, unit));
    });
  }

  virtual Estimate estimate() const;
  virtual Estimate estimate(Narrowing narrows) const;
  virtual double exact() const;  // The result, rounded once.
  // In orders.cpp. The second rounds every sum, and every product that is not fused, to `format`.
  virtual double add_in_order(const SummationOrder& order) const;
  virtual double add_in_16_bits(const SummationOrder& order, Type format) const;
  // In spread.cpp. It fills in all that follows from the exact result and those of the orders.
  virtual void measure(Spread& spread, const std::vector<SummationOrder>& orders) const;

 protected:
  AnyFactors factors_;

 private:
  template <class Real>
  Estimate term_of(const Factors<Real>& factors, Index k, long double unit) const {
    const Index i = k * per_term_;
    const long double first = unit * factors.x[i] * factors.y[i];
    if (per_term_ == 1) return {first, std::fabs(first)};
    const long double second = unit * factors.x[i + 1] * factors.y[i + 1];
    return {first + second, std::fabs(first) + std::fabs(second)};
  }

  Type element_type_;
  Type real_type_;
  int per_term_;
  std::shared_ptr<const Finish> finish_;
  bool are_complex_;
  bool is_one_of_many_sums_;
  int scale_ = 0;
};

}  // namespace dotbench::bench::diagnosis
