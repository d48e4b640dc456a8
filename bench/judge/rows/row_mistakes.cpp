#include "judge/rows/row_mistakes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "judge/rows/row_operation.hpp"
#include "model/names.hpp"

namespace dotbench::bench {
namespace {

using Mistakes = std::vector<RowMistake>;

constexpr Index kWidestBlock = 1 << 14;
constexpr double kBlockWidths = 14;
constexpr const char* kNarrowAdvice =
    "Convert each element to float before it is added, and keep the sum so.";
constexpr const char* kLoopAdvice = "Check the bounds and the mask of the loop that adds.";

double sum_of(const JudgedRow& row, Index begin, Index end) {
  return std::accumulate(row.terms.begin() + begin, row.terms.begin() + end, 0.0);
}

void add_lost_ends(Index n, Mistakes& mistakes) {
  std::set<Index> tails = {1};
  for (Index block = 2; block <= kWidestBlock; block *= 2) {
    if (n % block != 0) tails.insert(n % block);
    if (block < n) tails.insert(n - block);  // Only one block is added.
  }
  for (const Index tail : tails) {
    mistakes.push_back(wrong_sum(
        "dropped_tail",
        tail == 1 ? "the sum loses its last term"
                  : fmt::format("the sum loses the last {} of its {} terms", tail, n),
        kLoopAdvice, [=](const JudgedRow& row) { return sum_of(row, 0, n - tail); },
        tail == 1 ? 1 : kBlockWidths));
  }
  mistakes.push_back(wrong_sum("lost_term", "the sum loses its first term", kLoopAdvice,
                               [=](const JudgedRow& row) { return sum_of(row, 1, n); }));
}

// `times` is how often the term is counted.
void add_single_terms(const std::vector<JudgedRow>& rows, int times, Mistakes& mistakes) {
  const auto fit_at = [times](const JudgedRow& row, Index at) {
    return row.fits_sum(std::max(row.right.sum + (times - 1) * row.terms[at], 0.0));
  };
  const char* name = times == 0 ? "lost_term" : "doubled_term";
  const char* verb = times == 0 ? "lost from" : "counted twice in";
  const Index n = rows[0].length();
  std::vector<Index> places;
  for (Index at = 0; at < n && places.size() < 2; ++at) {
    const auto fits = [&](const JudgedRow& row) { return row.is_right || fit_at(row, at); };
    if (std::all_of(rows.begin(), rows.end(), fits)) places.push_back(at);
  }
  if (places.size() == 1) {
    mistakes.push_back({name, fmt::format("the term of column {} is {} the sum", places[0], verb),
                        kLoopAdvice, [=](const JudgedRow& row) { return fit_at(row, places[0]); },
                        static_cast<double>(n)});
  }
  const auto fit_anywhere = [=](const JudgedRow& row) -> RowFit {
    if (row.is_right) return 1;
    for (Index at = 0; at < n; ++at) {
      if (const RowFit fit = fit_at(row, at)) return std::min(*fit * static_cast<double>(n), 1.0);
    }
    return std::nullopt;
  };
  mistakes.push_back({name, fmt::format("a term is {} the sum", verb), kLoopAdvice, fit_anywhere});
}

// Each lane adds in turn. Then a narrow tree halves them, or a wide sum adds them.
double narrow_sum(const JudgedRow& row, Type type, Index lanes, bool ends_wide) {
  Values sums(lanes, 0);
  for (Index i = 0; i < row.length(); ++i)
    sums[i % lanes] = round_to(type, sums[i % lanes] + round_to(type, row.terms[i]));
  if (ends_wide) return std::accumulate(sums.begin(), sums.end(), 0.0);
  for (Index half = lanes / 2; half > 0; half /= 2) {
    for (Index i = 0; i < half; ++i) sums[i] = round_to(type, sums[i] + sums[i + half]);
  }
  return sums[0];
}

// For orders that are not tried. A few equal terms add up exactly in any.
RowFit may_be_narrow(const JudgedRow& row) {
  constexpr double kMostExactTerms = 256;
  if (row.is_right) return 1;
  if (row.is_all_zeros() && std::isinf(round_to(Type::f16, row.right.sum))) return 1;
  const std::optional<double> sum = row.implied_sum();
  if (!sum) return std::nullopt;
  const double largest = *std::max_element(row.terms.begin(), row.terms.end());
  const auto count = [&](auto holds) {
    return static_cast<double>(std::count_if(row.terms.begin(), row.terms.end(), holds));
  };
  const double live = count([](double term) { return term > 0; });
  if (live <= kMostExactTerms && live == count([&](double term) { return term == largest; }))
    return std::nullopt;
  if (std::fabs(*sum / row.right.sum - 1) > (live + 2) / kMostExactTerms) return std::nullopt;
  // In a wider result, the sum shows as a number of 11 bits.
  const int bits = format_of(Type::f16).precision;
  const bool has_few_bits = row.fits_sum(row_bound::rounded(*sum, bits)).has_value();
  return has_few_bits ? std::min(std::ldexp(4 * row.right.error, bits), 1.0) : 1;
}

void add_narrow_sums(Index n, Mistakes& mistakes) {
  for (const Type type : {Type::bf16, Type::f16}) {
    const std::string words = "a narrow accumulator: the sum is kept in " + name_of(type);
    for (Index lanes = 1; lanes < 2 * n && lanes <= kWidestBlock; lanes *= 2) {
      for (const bool ends_wide : {false, true}) {
        const auto sum = [=](const JudgedRow& row) {
          return narrow_sum(row, type, lanes, ends_wide);
        };
        mistakes.push_back(
            wrong_sum("narrow_accumulator", words, kNarrowAdvice, sum, kBlockWidths));
      }
    }
  }
}

RowFit has_narrow_outputs(const JudgedRow& row) {
  for (const Type type : {Type::bf16, Type::f16}) {
    const auto is_rounded = [&](double value, double exact) {
      return value == round_to(type, value) &&
             std::fabs(value - exact) <= 2 * ulp_of(exact, format_of(type));
    };
    if (format_of(type).precision < row.precision.steps.precision &&
        std::equal(row.values.begin(), row.values.end(), row.exact.begin(), is_rounded)) {
      return 0x1p-13;
    }
  }
  return std::nullopt;
}

}  // namespace

RowMistake wrong_sum(std::string name, std::string words, std::string advice,
                     const std::function<double(const JudgedRow&)>& sum, double choices) {
  return {std::move(name), std::move(words), std::move(advice),
          [sum](const JudgedRow& row) { return row.fits_sum(sum(row)); }, choices};
}

std::vector<Index> padded_lengths(Index length) {
  std::set<Index> lengths;
  for (Index block = 2; block <= kWidestBlock || block < 2 * length; block *= 2)
    lengths.insert(detail::divide_up(length, block) * block);
  lengths.erase(length);
  return {lengths.begin(), lengths.end()};
}

std::vector<RowCause> find_row_causes(const RowOperation& op, const std::vector<JudgedRow>& rows) {
  const auto wrong =
      std::find_if(rows.begin(), rows.end(), [](const JudgedRow& row) { return !row.is_right; });
  if (wrong == rows.end()) return {};
  Mistakes mistakes = op.row_mistakes(wrong->length());
  add_lost_ends(wrong->length(), mistakes);
  add_narrow_sums(wrong->length(), mistakes);  // They lose small terms too, and say why.
  for (const int times : {0, 2}) add_single_terms(rows, times, mistakes);
  mistakes.push_back({"result_rounded_to_16_bits", "the outputs are rounded to 16 bits",
                      "Store them in the inputs' type, or state the 16-bit type of the inputs.",
                      has_narrow_outputs});
  mistakes.push_back({"narrow_accumulator",
                      "a narrow accumulator: the sum is as far off as one that is kept in 16 bits",
                      kNarrowAdvice, may_be_narrow});

  std::vector<RowCause> causes;
  for (const RowMistake& mistake : mistakes) {
    RowCause cause{mistake, mistake.choices};
    const auto gives = [&](const JudgedRow& row) {
      const RowFit fit = row.is_right ? RowFit(1) : mistake.fit(row);
      cause.chance *= fit.value_or(1);
      return fit.has_value();
    };
    if (!std::all_of(rows.begin(), rows.end(), gives)) continue;
    cause.fits_right_rows = std::all_of(rows.begin(), rows.end(), [&](const JudgedRow& row) {
      return !row.is_right || mistake.fit(row);
    });
    causes.push_back(std::move(cause));
  }
  std::stable_partition(causes.begin(), causes.end(),
                        [](const RowCause& cause) { return cause.fits_right_rows; });
  return causes;
}

std::string describe_fault(const JudgedRow& row) {
  if (row.right.has_nan) return "NaN in a row must make all its outputs NaN";
  if (row.is_all_zeros()) return "a row is all zeros: it is never written, or its sum overflows";
  if (!row.is_finite())
    return "an output is not finite: it is never written, is read from past an end, or has lost "
           "its sum";
  const std::optional<double> sum = row.implied_sum();
  if (!sum || row.right.sum == 0)
    return "no one scale gives a row's outputs: some are misplaced, never written or wrongly "
           "weighted";
  return fmt::format("the sum behind a row is {:.6g} times the true one: terms are {}",
                     *sum / row.right.sum,
                     *sum < row.right.sum ? "lost" : "added twice, or in excess");
}

}  // namespace dotbench::bench
