// A result that the user got somewhere, known only to the digits that were printed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/problem.hpp"
#include "model/values.hpp"

namespace dotbench::bench::diagnosis {

struct PrintedNumber {
  double value = 0;  // In the result's format.
  double printed = 0;
  double slack = 0;  // Half a unit of the last digit.
  double step = 0;   // Between the numbers of a 16-bit format that it may have been stored in.

  // Whether `number` could have been printed as this.
  bool matches(double number) const;
};

// The largest power of two that divides it. A sum that cancels keeps the coarse steps of its
// partial sums, so that it has few bits, and sums agree on it far more often than its format
// suggests.
double step_of(double value);

// One for each entry of a result.
using Claim = std::vector<PrintedNumber>;

// A result of millions of numbers, which are not spelled out. Only a text has `slack`.
struct LongClaim {
  Values values;
  Values slack;
};

// Takes all the numbers of `texts` as consecutive results of the problem. Throws UsageError.
std::vector<Claim> parse_claims(const std::vector<std::string>& texts, const Problem& problem);

Values values_of(const Claim& claim);

// The claim with slack for `ulps` of a 16-bit format, if each entry could be a number of it.
std::optional<Claim> stored_in(Type format, Claim claim, double ulps = 0.5);

// f32 or f64: the format of each entry of a sum over this type.
constexpr Type real_type(Type type) {
  return natural_scalar(type) == Scalar::f64 ? Type::f64 : Type::f32;
}

}  // namespace dotbench::bench::diagnosis
