// How a kernel computes, as far as that limits its error. The judge holds its results to this.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "model/types.hpp"

namespace dotbench::bench {

enum class Summation : std::uint8_t {
  any_order,        // The terms in an order that we do not know.
  chain,            // No term passes through more than `depth` roundings, its product's included.
  compensated,      // Rounded products, added with TwoSum; `depth` additions of errors in a chain.
  twice_precision,  // The same with the errors of the products too, as in Dot2.
  correctly_rounded,
};

// The significant bits that a kernel says it keeps, where those are fewer than its type has.
struct LowerPrecision {
  int input_bits = 0;
  int accumulator_bits = 0;  // Of its products and sums. They are at least `input_bits`.
};

struct ErrorModel {
  Scalar accumulator = Scalar::f32;
  Scalar result = Scalar::f32;
  Summation summation = Summation::any_order;
  Index depth = 0;
  bool flushes_subnormals = false;
  bool passes_over_nan = true;  // For iamax and iamin. If not, NaN leaves the answer undefined.
  // Sums of |xy| outside which it is known to go wrong. With a finite limit that includes infinity.
  // `check` skips those cases and says so; `run` still calls a wrong result wrong.
  double least_magnitude = 0;
  double greatest_magnitude = std::numeric_limits<double>::infinity();
  // Below this it is known to go wrong on data that is mostly zeros, so no such test goes lower.
  double least_among_zeros = 0;
  bool fails_on_all_zeros = false;  // `check` then skips those too.
  std::optional<LowerPrecision> lower = std::nullopt;
};

}  // namespace dotbench::bench
