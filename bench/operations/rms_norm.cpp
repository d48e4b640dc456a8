// Each row of x, divided by the root of (the mean of its squares + eps), times the weights y.
#include <fmt/format.h>

#include <algorithm>

#include "judge/battery.hpp"
#include "judge/rows/row_operation.hpp"
#include "operations/bases.hpp"

namespace dotbench::bench {
namespace {

constexpr double kOtherEps = 0x1p-10;

// `root` is given the mean of the squares and eps.
RowMistake wrong_root(const char* name, std::string words,
                      const std::function<double(double, double)>& root, double choices = 1) {
  return {name, std::move(words), "Divide by sqrt(sum / n + eps), where n is the row's own length.",
          [root](const JudgedRow& row) {
            return row.fits_scale(1 / root(row.right.sum / row.formula.divisor, row.formula.eps));
          },
          choices};
}

RowFit squares_overflow(const JudgedRow& row) {
  if (row.is_right) return 1;
  const bool is_large = std::isinf(round_to(Type::f16, row.right.sum));
  return is_large && row.is_all_zeros() ? RowFit(1e-3) : std::nullopt;
}

RowFit lacks_weights(const JudgedRow& row) {
  return JudgedRow(row.formula, row.precision, 0, row.x, {}, row.values).is_right ? RowFit(1e-3)
                                                                                  : std::nullopt;
}

struct RmsNorm : RowOperation {
  RmsNorm() {
    name = "rms_norm";
    reads_y = y_follows_x = y_is_weights = takes_eps = true;
    revealing_data = {Data::uniform, Data::wide_range};
  }

  // In 16 bits it may round the sum, the mean and that plus eps; and then the root and its inverse.
  RowFormula formula(const Problem& problem) const override {
    return {false, static_cast<double>(extent(problem).length), problem.eps, 3, 2};
  }

  // Powers of two, which no product rounds. The usual mark outweighs eps, and the square of the
  // high one overflows a half. At its own level, the mean of a few squares is about eps.
  RowMarks marks(const Problem& problem, const ErrorModel& model,
                 double slight_share) const override {
    const auto n = static_cast<double>(extent(problem).length);
    const auto near = [](double square, double least, double most) {
      return std::clamp(std::exp2(std::round(std::log2(square) / 2)), least, most);
    };
    const double usual = near(64 * problem.eps * n, 1, model.lower ? 1 : 1024);
    return {{usual, 0},
            {model.lower ? 2.0 : 1024.0, 0},
            {-usual, 0},
            {near(problem.eps * std::max(n / 32, 1.0), 0x1p-14, 1024), 0},
            usual * std::sqrt(slight_share)};
  }

  void add_checks(Battery& battery) const override {
    RowOperation::add_checks(battery);
    const auto with_other_eps = [](Problem& problem, Index n) {
      rows_of(8)(problem, n);
      problem.eps = kOtherEps;
    };
    battery.add("other-eps", Method::structure, {64}, with_other_eps,
                "it ignores the eps that it is given");
  }

  std::vector<RowMistake> row_mistakes(Index length) const override {
    const auto n = static_cast<double>(length);
    const auto divided_by = [n](double count) {
      return [=](double mean, double eps) { return std::sqrt(mean * n / count + eps); };
    };
    std::vector<RowMistake> mistakes = {
        wrong_root("misplaced_eps", "eps is left out, or is added outside the root",
                   [](double mean, double) { return std::sqrt(mean); }),
        wrong_root("misplaced_eps", "eps is added outside the root",
                   [](double mean, double eps) { return std::sqrt(mean) + eps; }),
        wrong_root("misplaced_eps", "eps is added to the sum, and not to the mean",
                   [n](double mean, double eps) { return std::sqrt(mean + eps / n); }),
        wrong_root("misplaced_eps", "eps is a lower limit of the mean, and is not added",
                   [](double mean, double eps) { return std::sqrt(std::max(mean, eps)); }),
        wrong_root("wrong_count", "it divides the sum by n - 1, and not by n", divided_by(n - 1)),
        wrong_root("wrong_count", "it does not divide the sum by n", divided_by(1)),
        {"missing_weights", "the weights are left out", "Multiply each column by its weight.",
         lacks_weights}};
    for (const double other : {1e-5, 1e-6, 1e-8, 1e-12, 0x1p-23}) {
      mistakes.push_back(wrong_root(
          "misplaced_eps", fmt::format("it uses an eps of {:g}, which is not the one given", other),
          [other](double mean, double) { return std::sqrt(mean + other); }, 5));
    }
    const std::vector<Index> padded = padded_lengths(length);
    for (const Index lanes : padded) {
      mistakes.push_back(wrong_root(
          "padding_counted",
          fmt::format("padding is counted: it divides the sum of {} squares by {}", length, lanes),
          divided_by(static_cast<double>(lanes)), static_cast<double>(padded.size())));
      mistakes.push_back(wrong_sum(
          "padding_counted",
          fmt::format("padding is counted: the row is filled up to {} with ones", lanes),
          "Load 0 in the lanes past the end.",
          [=](const JudgedRow& row) { return row.right.sum + static_cast<double>(lanes - length); },
          static_cast<double>(padded.size())));
    }
    mistakes.push_back(
        wrong_root("squares_underflow",
                   "a narrow accumulator: the mean of the squares and eps are added as halves",
                   [](double mean, double eps) {
                     return std::sqrt(round_to(Type::f16, round_to(Type::f16, mean) + eps));
                   }));
    mistakes.push_back({"squares_overflow", "a narrow accumulator: the squares overflow it",
                        "Convert each element to a wider type before it is squared.",
                        squares_overflow});
    return mistakes;
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::rms_norm>() {
  return std::make_unique<RmsNorm>();
}

}  // namespace dotbench::bench
