// How far rounding alone can take a sum from the exact one. docs/error-bounds.md derives these.
#pragma once

#include <optional>

#include "cases/elements.hpp"
#include "variants/variant.hpp"

namespace dotbench::bench {

// One real sum: an entry of a result.
struct SumFacts {
  Type type = Type::f32;
  Index products = 0;
  long double magnitude = 0;  // The sum of |xy|.
  double exact = 0;           // Rounded to the type's result.
};

// The lesser precision and the lesser range of the accumulator and the result.
FloatFormat narrower_format(const Promise& promise);

// The most that a result may differ from `sum.exact`, or nothing if the sum may overflow on its
// way.
std::optional<long double> error_bound(const Promise& promise, const SumFacts& sum);

}  // namespace dotbench::bench
