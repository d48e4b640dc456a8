// Sums in a format that is too narrow for them.
#include <fmt/format.h>

#include "judge/diagnosis/mistakes.hpp"
#include "model/names.hpp"

namespace dotbench::bench::diagnosis {
namespace {

// Fusing, or another order of arrival, moves a stalled sum a little.
bool is_near(const PrintedNumber& number, double stall, double exact) {
  return std::fabs(number.value - stall) <= number.slack + std::fabs(exact - stall) / 500;
}

std::optional<Fit> stalled_in(const Comparison& comparison, Type accumulator) {
  std::optional<Fit> fit;
  for (Index entry = 0; entry < static_cast<Index>(comparison.claim.size()); ++entry) {
    const Products products(Computation(comparison.problem()), entry);
    const PrintedNumber& number = comparison.claim[entry];
    const double exact = comparison.answer.exact[entry];
    const std::optional<double> stall = find_stall(products, accumulator, exact);
    if (stall && is_near(number, *stall, exact)) {
      fit = Fit{fmt::format(
          "a running sum in {} stopped growing near {:.9g}, where the terms are too small to "
          "change it",
          name_of(accumulator), *stall)};
    } else if (!comparison.answer.spreads[entry].admits(number)) {
      return std::nullopt;
    }
  }
  return fit;
}

std::optional<Fit> sum_stopped_growing(const Comparison& comparison) {
  const Type type = comparison.problem().type;
  std::optional<Fit> fit = stalled_in(comparison, Type::f32);
  if (!fit && format_of(type).precision != format_of(Type::f32).precision) {
    fit = stalled_in(comparison, size_of(type) == 2 ? type : Type::f64);
  }
  return fit;
}

std::optional<Fit> single_precision(const Comparison& comparison) {
  if (real_type(comparison.problem().type) != Type::f64) return std::nullopt;
  Computation wrong(comparison.problem());
  wrong.in_float = true;
  bool beyond_double = false;
  for (Index entry = 0; entry < static_cast<Index>(comparison.claim.size()); ++entry) {
    const PrintedNumber& number = comparison.claim[entry];
    if (!number.matches(round_to(Type::f32, number.value))) return std::nullopt;
    if (!Spread(Products(wrong, entry), comparison.answer.orders).admits(number))
      return std::nullopt;
    beyond_double = beyond_double || !comparison.answer.spreads[entry].admits(number);
  }
  if (!beyond_double) return std::nullopt;
  // It is a range, not one outcome, so any exact fit comes first.
  return Fit{"this is within the rounding of float, but not of double", kChanceForSearches / 10};
}

std::optional<Fit> overflow_in_16_bits(const Comparison& comparison) {
  const Type type = comparison.problem().type;
  if (size_of(type) != 2) return std::nullopt;
  bool overflowed = false;
  for (std::size_t entry = 0; entry < comparison.claim.size(); ++entry) {
    const double narrow = round_to(type, comparison.answer.exact[entry]);
    if (!comparison.claim[entry].matches(narrow)) return std::nullopt;
    overflowed =
        overflowed || (std::isinf(narrow) && std::isfinite(comparison.answer.exact[entry]));
  }
  if (!overflowed) return std::nullopt;
  return Fit{"the result overflowed " + name_of(type)};
}

}  // namespace

std::vector<Mistake> precision_mistakes() {
  return {
      {"sum_stopped_growing", kChanceForSearches, sum_stopped_growing,
       "Add in a tree, in blocks, with Kahan's method or in a wider type.", true},
      {"single_precision", kChanceForSearches, single_precision,
       "If your program works in float on purpose, pass --type f32 or c64. If not, look for a "
       "float among its variables."},
      {"overflow_in_16_bits", kChanceForSearches, overflow_in_16_bits,
       "Keep the sum and the result in float: f16 ends at 65,504."},
  };
}

}  // namespace dotbench::bench::diagnosis
