// The real products behind one entry of a result, for a right computation or a wrong one.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "inputs/operands.hpp"

namespace dotbench::bench::diagnosis {

// What a program may really have computed.
struct Computation {
  explicit Computation(Problem of) : problem(std::move(of)) {}

  Problem problem;
  std::optional<Index> length;       // Only the first terms of each sum.
  std::function<bool(Index)> keeps;  // Only these terms.
  std::vector<Index> shown_outputs;  // Which output the user saw at each place, if not in order.
  bool in_float = false;             // Although the data is double.
};

// Contiguous real vectors are read where they lie. All else is copied.
template <class Real>
struct Factors {
  const Real* x = nullptr;
  const Real* y = nullptr;
  Index size = 0;
  std::vector<Real> own_x;
  std::vector<Real> own_y;
};

// Far more precise than the result, but not exact.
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
  Products(const Computation& computation, Index entry);
  Products(Products&&) = default;

  template <class Visitor>
  auto visit(Visitor&& visitor) const {
    return std::visit(visitor, factors_);
  }

  Index size() const;
  Index terms() const { return size() / per_term_; }
  Type real_type() const { return factors_.index() == 0 ? Type::f32 : Type::f64; }

  // Calls `see(k, term)` in order. A part of a complex term is two products.
  template <class See>
  void for_each_term(See&& see) const {
    visit([&](const auto& factors) {
      for (Index i = 0, k = 0; i < factors.size; ++k) {
        Estimate term;
        for (int p = 0; p < per_term_; ++p, ++i) {
          const long double product = static_cast<long double>(factors.x[i]) * factors.y[i];
          term.add({product, std::fabs(product)});
        }
        see(k, term);
      }
    });
  }

  Estimate estimate() const;
  double exact() const;

 private:
  std::variant<Factors<float>, Factors<double>> factors_;
  int per_term_;
};

}  // namespace dotbench::bench::diagnosis
