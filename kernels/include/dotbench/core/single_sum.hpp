// The fast pass for cards with slow doubles: a sum in three floats that bounds its own error, and
// needs doubles only to be rounded. It declines whatever leaves a float's range, and cancellation
// that ProvenSum would still decide. docs/exact.md has the proof.
#pragma once

#include "dotbench/core/proven_sum.hpp"

namespace dotbench::detail {

// kShortFactors: each factor has at most 12 significant bits, so a float holds their product.
template <bool kShortFactors>
struct SingleSum {
  float high;
  float middle;
  float low;
  // As in ProvenSum, for results that each lost at most 2^-24 of themselves.
  float exposure;

  DOTBENCH_HOST_DEVICE void add(float x, One /*y*/) { add_to_middle(add_to(high, x)); }

  DOTBENCH_HOST_DEVICE void add(float x, float y) {
    const float product = multiply_once(x, y);
    add(product, One{});
    if constexpr (!kShortFactors) add_to_middle(product_error(x, y, product));
    // Down here the product or its error may underflow, losing up to 2^-150.
    if (is_tiny_product(x, y, product, 0x1p-101F)) expose(0x1p-126F);
  }

  DOTBENCH_HOST_DEVICE void merge(const SingleSum& other) {
    exposure = add_once(exposure, other.exposure);
    add_to_low(other.low);
    add_to_middle(other.middle);
    add(other.high, One{});
  }

  // The same sum, and an interval that holds this one's.
  DOTBENCH_HOST_DEVICE ProvenSum widened() const {
    ProvenSum wide{to_double(high), 0, to_double(exposure) * 0x1p30};
    wide.add(middle, One{});
    wide.add(low, One{});
    return wide;
  }

  DOTBENCH_HOST_DEVICE bool round(float& rounded) const { return widened().round(rounded); }

 private:
  // Returns what the addition lost.
  DOTBENCH_HOST_DEVICE static float add_to(float& sum, float x) {
    const RoundedSum<float> next = two_sum(sum, x);
    sum = next.sum;
    return next.error;
  }

  DOTBENCH_HOST_DEVICE void add_to_middle(float x) { add_to_low(add_to(middle, x)); }

  DOTBENCH_HOST_DEVICE void add_to_low(float x) {
    low = add_once(low, x);
    expose(low);
  }

  // The factor makes up for the roundings. Without it a float stops growing after 2^24 additions.
  DOTBENCH_HOST_DEVICE void expose(float x) {
    exposure = fused_once(exposure, 1 + 0x1p-22F, absolute(x));
  }
};

}  // namespace dotbench::detail
