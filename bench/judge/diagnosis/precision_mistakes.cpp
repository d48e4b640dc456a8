// Sums in a format that is too narrow for them.
#include <fmt/core.h>

#include "cases/names.hpp"
#include "judge/diagnosis/mistakes.hpp"

namespace dotbench::bench::diagnosis {
namespace {

// Fusing, or another order of arrival, moves a stalled sum a little.
bool is_near(const PrintedNumber& number, double stall, double exact) {
  return std::fabs(number.value - stall) <= number.slack + std::fabs(exact - stall) / 500;
}

std::optional<Fit> stalled_in(const Inquiry& inquiry, Type accumulator) {
  std::optional<Fit> fit;
  for (Index entry = 0; entry < static_cast<Index>(inquiry.claim.size()); ++entry) {
    const Products products(Computation(inquiry.problem()), entry);
    const PrintedNumber& number = inquiry.claim[entry];
    const double exact = inquiry.subject.exact[entry];
    const std::optional<double> stall = find_stall(products, accumulator, exact);
    if (stall && is_near(number, *stall, exact)) {
      fit = Fit{fmt::format(
          "a running sum in {} stopped growing near {:.9g}, where the terms are too small to "
          "change it",
          name_of(accumulator), *stall)};
    } else if (!inquiry.subject.spreads[entry].admits(number)) {
      return std::nullopt;
    }
  }
  return fit;
}

std::optional<Fit> sum_stopped_growing(const Inquiry& inquiry) {
  const Type type = inquiry.problem().type;
  std::optional<Fit> fit = stalled_in(inquiry, Type::f32);
  if (!fit && format_of(type).precision != format_of(Type::f32).precision) {
    fit = stalled_in(inquiry, size_of(type) == 2 ? type : Type::f64);
  }
  return fit;
}

std::optional<Fit> single_precision(const Inquiry& inquiry) {
  if (real_type(inquiry.problem().type) != Type::f64) return std::nullopt;
  Computation wrong(inquiry.problem());
  wrong.in_float = true;
  bool beyond_double = false;
  for (Index entry = 0; entry < static_cast<Index>(inquiry.claim.size()); ++entry) {
    const PrintedNumber& number = inquiry.claim[entry];
    if (!number.matches(round_to(Type::f32, number.value))) return std::nullopt;
    if (!Spread(Products(wrong, entry), inquiry.subject.orders).admits(number)) return std::nullopt;
    beyond_double = beyond_double || !inquiry.subject.spreads[entry].admits(number);
  }
  if (!beyond_double) return std::nullopt;
  // It is a range, not one outcome, so any exact fit comes first.
  return Fit{"this is within the rounding of float, but not of double", kChanceForSearches / 10};
}

std::optional<Fit> overflow_in_16_bits(const Inquiry& inquiry) {
  const Type type = inquiry.problem().type;
  if (size_of(type) != 2) return std::nullopt;
  bool overflowed = false;
  for (std::size_t entry = 0; entry < inquiry.claim.size(); ++entry) {
    const double narrow = round_to(type, inquiry.subject.exact[entry]);
    if (!inquiry.claim[entry].matches(narrow)) return std::nullopt;
    overflowed = overflowed || (std::isinf(narrow) && std::isfinite(inquiry.subject.exact[entry]));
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
