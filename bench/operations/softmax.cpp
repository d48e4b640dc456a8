// The softmax of each row of x: exp(x - max), divided by the sum of those.
#include <fmt/format.h>

#include <algorithm>

#include "judge/battery.hpp"
#include "judge/rows/row_operation.hpp"
#include "operations/bases.hpp"

namespace dotbench::bench {
namespace {

constexpr double kLogitReach = 20;
constexpr double kFar = 1024;  // exp(-kFar) is 0 even in a double.
// exp leaves the range of a half past the first, and that of every type past the second.
constexpr double kMayLeaveRange = 9;
constexpr double kLeavesRange = 746;

// For a kernel that takes exp of numbers up to `exponent`, and not up to 0.
RowFit leaves_range(const JudgedRow& row, double exponent) {
  if (row.is_right) return std::fabs(exponent) < kLeavesRange ? RowFit(1) : std::nullopt;
  const bool is_spoilt = !row.is_finite() || row.is_all_zeros();
  return is_spoilt && std::fabs(exponent) > kMayLeaveRange ? RowFit(1e-3) : std::nullopt;
}

RowFit has_masked_block(const JudgedRow& row) {
  if (row.is_right) return 1;
  const bool is_masked = std::count(row.x.begin(), row.x.end(), -HUGE_VAL) > 0;
  return is_masked && !row.is_finite() ? RowFit(1e-3) : std::nullopt;
}

struct Softmax : RowOperation {
  Softmax() { name = "softmax"; }

  RowFormula formula(const Problem& /*problem*/) const override { return {true}; }

  // Its own level has the other elements so near that a clamp cannot stand for the maximum.
  RowMarks marks(const Problem& /*problem*/, const ErrorModel& /*model*/,
                 double slight_share) const override {
    return {{0, -kFar}, {kFar, 0}, {-kFar, -2 * kFar}, {kFar, kFar - 16}, std::log(slight_share)};
  }

  std::vector<SpecialInput> special_inputs(Type type) const override {
    std::vector<SpecialInput> inputs = RowOperation::special_inputs(type);
    inputs.push_back({"logits", {16, 517}, "", 1, [](std::vector<double>& x) {
                        for (std::size_t i = 0; i < x.size(); ++i)
                          x[i] = kLogitReach * std::sin(static_cast<double>(i * i));
                      }});
    inputs.push_back({"masked",
                      {3, kManyBlocks},
                      "it fails on rows that are masked with -inf, as an online softmax does if a "
                      "block is all masked",
                      1,
                      [](std::vector<double>& x) {
                        std::fill_n(x.begin(), x.size() / 3 - 1, -HUGE_VAL);
                        x.back() = -HUGE_VAL;
                      },
                      true});
    return inputs;
  }

  std::vector<RowMistake> row_mistakes(Index length) const override {
    const char* subtract = "Subtract the largest element of each whole row before exp.";
    std::vector<RowMistake> mistakes = {
        {"masked_block", "a block that is all -inf gives exp(-inf + inf), which is NaN",
         "While the running maximum is -inf, subtract 0 in its place.", has_masked_block},
        {"missing_maximum", "the row's maximum is not subtracted, so exp leaves the range",
         subtract, [](const JudgedRow& row) { return leaves_range(row, row.right.largest); }}};
    const std::vector<Index> padded = padded_lengths(length);
    for (const Index lanes : padded) {
      const auto extra = static_cast<double>(lanes - length);
      mistakes.push_back(wrong_sum(
          "padding_counted",
          fmt::format("padding is counted: the row is filled up to {} with zeros, and not -inf",
                      lanes),
          "Load -inf in the lanes past the end.",
          [extra](const JudgedRow& row) {
            return row.right.sum + extra * std::exp(-row.right.largest);
          },
          static_cast<double>(padded.size())));
    }
    mistakes.push_back(
        {"missing_maximum", "the maximum starts at 0, or counts padding, so a low row underflows",
         "Start the maximum at -inf, and load -inf in the lanes past the end.",
         [](const JudgedRow& row) { return leaves_range(row, std::min(row.right.largest, 0.0)); }});
    return mistakes;
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::softmax>() {
  return std::make_unique<Softmax>();
}

}  // namespace dotbench::bench
