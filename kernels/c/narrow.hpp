// Turns a step's float results into 16-bit ones that are still rounded only once.
//
// A second rounding errs only where the first landed halfway between two 16-bit numbers. The terms
// of such a result are added again in fixed point, to see on which side the exact value lies. So
// the sums' own kernels need no 16-bit twins.
#pragma once

#include "dotbench/core/exact_sum.hpp"
#include "step.hpp"
#include "types.hpp"

namespace dotbench::c {

// A finite float's magnitude, cut after the last bit that a 16-bit type holds.
struct Cut {
  std::uint32_t kept;
  std::uint32_t dropped;
  std::uint32_t half;  // What `dropped` is at a tie.
};

DOTBENCH_HOST_DEVICE inline Cut cut_for(int type, std::uint32_t magnitude) {
  constexpr std::uint32_t kHidden = detail::Format<float>::kHiddenBit;
  constexpr std::uint32_t kLeastNormalField = 113, kOverflowField = 143;  // Of a Half.
  const std::uint32_t field = magnitude / kHidden;
  std::uint32_t shift = 16;
  if (type == DOTBENCH_F16) {
    if (field >= kOverflowField) return {0x7c00, 0, 1};
    const std::uint32_t below = kLeastNormalField - detail::smaller(field, kLeastNormalField);
    magnitude =
        below > 0 ? magnitude % kHidden + kHidden : magnitude - (kLeastNormalField - 1) * kHidden;
    shift = detail::smaller(13 + below, 31U);
  }
  return {magnitude >> shift, magnitude & ((1U << shift) - 1), 1U << (shift - 1)};
}

class Narrowing {
 public:
  // The step has run on real elements of `type`. `narrow` gets its results as `narrow_type`.
  Narrowing(const Step& step, int operation, int type, void* narrow, int narrow_type)
      : x_(step.x, type),
        y_(operation == DOTBENCH_DOT || operation == DOTBENCH_DOTC ? step.y : step.x, type),
        wide_(static_cast<const std::uint32_t*>(step.result)),
        narrow_(static_cast<std::uint16_t*>(narrow)),
        results_(step.results),
        length_(x_.layout.size() / step.results),
        operation_(operation),
        narrow_type_(narrow_type),
        exact_(step.exact) {}

  DOTBENCH_HOST_DEVICE Index results() const { return results_; }
  DOTBENCH_HOST_DEVICE Index length() const { return length_; }

  DOTBENCH_HOST_DEVICE bool is_in_doubt(Index result) const {
    const std::uint32_t magnitude = wide_[result] & ~F::kSignBit;
    const Cut cut = cut_for(narrow_type_, magnitude);
    return exact_ && magnitude < F::kInfinity && cut.dropped == cut.half;
  }

  // Over all `shares`, these add up to a number with the sign of the exact result less the float.
  DOTBENCH_HOST_DEVICE ExactSum<float> excess(Index result, int share, int shares) const {
    const auto tie = detail::bit_cast<float>(wide_[result]);
    const bool takes_root = operation_ == DOTBENCH_NRM2;
    const bool multiplies = takes_root || operation_ == DOTBENCH_DOT || operation_ == DOTBENCH_DOTC;
    ExactSum<float> sum{};
    for (Index i = share; i < length_; i += shares) {
      const Index position = result * length_ + i;
      const float x = x_[position];
      sum.add(detail::negated(x, operation_ == DOTBENCH_ASUM && is_negative(x)),
              multiplies ? y_[position] : 1);
      if (i == 0 || operation_ == DOTBENCH_MEAN)
        sum.add(tie, takes_root ? detail::negated(tie) : -1);
    }
    return sum;
  }

  // To nearest. A tie goes the way of `excess`, or to even if that is null or zero.
  DOTBENCH_HOST_DEVICE void store(Index result, ExactSum<float>* excess) const {
    const std::uint32_t magnitude = wide_[result] & ~F::kSignBit;
    const bool negative = magnitude != wide_[result];
    const Cut cut = cut_for(narrow_type_, magnitude);
    const int side = excess != nullptr ? sign_of(*excess) : 0;
    const bool tie_goes_up = side == 0 ? cut.kept % 2 != 0 : (side < 0) == negative;
    const bool up = cut.dropped > cut.half || (cut.dropped == cut.half && tie_goes_up);
    const std::uint32_t bits = (cut.kept + (up ? 1 : 0)) | (negative ? 0x8000U : 0U);
    narrow_[result] = magnitude > F::kInfinity ? detail::not_a_number<Half>().bits
                                               : static_cast<std::uint16_t>(bits);
  }

  // All of one result's work, in the calling thread.
  DOTBENCH_HOST_DEVICE void narrow_alone(Index result) const {
    if (!is_in_doubt(result)) return store(result, nullptr);
    ExactSum<float> sum = excess(result, 0, 1);
    store(result, &sum);
  }

 private:
  using F = detail::Format<float>;

  // The type is a value, so that one kernel serves all three.
  struct Elements {
    Elements(const Operand& operand, int element_type)
        : first(static_cast<const char*>(operand.buffer) + operand.offset * size_of(element_type)),
          type(element_type) {
      layout.rank = operand.rank;
      for (int d = 0; d < operand.rank; ++d) {
        layout.shape[d] = operand.shape[d];
        layout.strides[d] = operand.strides[d];
      }
    }

    DOTBENCH_HOST_DEVICE float operator[](Index position) const {
      const Index at = layout.offset_of(position);
      if (type == DOTBENCH_F16) return detail::widen(static_cast<const Half*>(first)[at]);
      if (type == DOTBENCH_BF16) return detail::widen(static_cast<const BFloat16*>(first)[at]);
      return static_cast<const float*>(first)[at];
    }

    const void* first;
    int type;
    detail::Layout layout;
  };

  DOTBENCH_HOST_DEVICE static bool is_negative(float x) {
    return (detail::bit_cast<std::uint32_t>(x) & F::kSignBit) != 0;
  }

  // Not by rounding, which would take a tiny excess for none.
  DOTBENCH_HOST_DEVICE static int sign_of(ExactSum<float>& sum) {
    using Fixed = detail::FixedPoint<float>;
    Fixed::carry(sum.words);
    if (sum.words[Fixed::kDigits - 1] < 0) return -1;
    return Fixed::bit_length(sum.words, {0, Fixed::kDigits - 1}) > 0 ? 1 : 0;
  }

  Elements x_, y_;
  const std::uint32_t* wide_;
  std::uint16_t* narrow_;
  Index results_, length_;
  int operation_, narrow_type_;
  bool exact_;
};

// Queues it on a stream of the current GPU.
void launch_narrowing(const Narrowing& narrowing, void* stream);

}  // namespace dotbench::c
