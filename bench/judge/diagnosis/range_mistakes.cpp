// Numbers that leave the range of their format.
#include <fmt/format.h>

#include <algorithm>

#include "judge/diagnosis/mistakes.hpp"
#include "model/names.hpp"

namespace dotbench::bench::diagnosis {
namespace {

// Whether every entry is right or is what `spoiled(entry)` says, and at least one is the latter.
template <class Spoiled>
bool some_entries_are(const Comparison& comparison, Spoiled&& spoiled) {
  bool any = false;
  for (Index entry = 0; entry < comparison.entries(); ++entry) {
    if (comparison.answer.spreads[entry].admits(comparison.claim[entry])) continue;
    if (!spoiled(entry)) return false;
    any = true;
  }
  return any;
}

std::optional<Fit> overflow_in_16_bits(const Comparison& comparison) {
  const Type type = comparison.problem().type;
  const auto overflows = [&](Index entry) {
    const double narrow = round_to(type, comparison.answer.exact[entry]);
    return std::isinf(narrow) && comparison.claim[entry].matches(narrow);
  };
  if (size_of(type) != 2 || !some_entries_are(comparison, overflows)) return std::nullopt;
  return Fit{"the result overflowed " + name_of(type)};
}

// The results that are left if tiny products become subnormal, if only their sum is stored in
// `type`, and if they are flushed to zero, which hardware does not do in f16.
Values results_after_underflow(const Comparison& comparison, Index entry, Type type) {
  const long double least_normal = std::ldexp(1.0L, format_of(type).least_exponent);
  long double gradual = 0;
  long double flushed = 0;
  long double whole = 0;
  comparison.answer.products(entry)->for_each_product([&](long double product) {
    const bool tiny = std::fabs(product) < least_normal;
    gradual += tiny ? round_to(type, static_cast<double>(product)) : product;
    flushed += tiny ? 0 : product;
    whole += product;
  });
  if (std::fabs(whole) < least_normal) whole = round_to(type, static_cast<double>(whole));
  const auto result = [&](long double sum) {
    return static_cast<double>(comparison.result_of(sum));
  };
  Values results = {result(gradual), result(whole)};
  if (type != Type::f16) results.push_back(result(flushed));
  return results;
}

// In a wider type, underflow is among the simulated roundings.
std::optional<Fit> products_underflow(const Comparison& comparison) {
  const Problem& problem = comparison.problem();
  if (size_of(problem.type) != 2 || !operation(problem.op).reads_y) return std::nullopt;
  return fit_underflow(comparison, "the products were stored in {}, where they underflow");
}

struct IntegerFormat {
  int bits;
  bool is_signed;

  long double wrap(std::uint64_t value) const {
    const int unused = 64 - bits;
    if (is_signed) return static_cast<std::int64_t>(value << unused) >> unused;
    return value << unused >> unused;
  }
};

struct WrappedSums {
  long double whole;     // The sum wraps.
  long double products;  // Only each product does, as in NumPy's (x * y).sum().
};

// Nothing unless every factor is an integer of that format.
std::optional<WrappedSums> wrapped_sums(const Products& products, IntegerFormat format) {
  const auto bits_of = [&](double factor) -> std::optional<std::uint64_t> {
    if (!(std::fabs(factor) < 0x1p63)) return std::nullopt;
    const auto bits = static_cast<std::uint64_t>(static_cast<std::int64_t>(factor));
    return format.wrap(bits) == factor ? std::optional(bits) : std::nullopt;
  };
  return products.visit([&](const auto& factors) -> std::optional<WrappedSums> {
    std::uint64_t sum = 0;
    long double of_products = 0;
    for (Index i = 0; i < factors.size; ++i) {
      const auto x = bits_of(factors.x[i]);
      const auto y = bits_of(factors.y[i]);
      if (!x || !y) return std::nullopt;
      sum += *x * *y;
      of_products += format.wrap(*x * *y);
    }
    return WrappedSums{format.wrap(sum), of_products};
  });
}

std::optional<Fit> integer_wrap(const Comparison& comparison) {
  // A sum that stays in the type of its data is likelier than any other mistake that fits.
  constexpr double kFavourForTheOwnType = 1000;
  const int own_bits = comparison.answer.origins[0].integer_bits;
  for (const int bits : {own_bits, 32, 64, 16, 8}) {
    for (const bool is_signed : {true, false}) {
      if (bits == 0) continue;
      double chance = bits == own_bits ? 4 / kFavourForTheOwnType : 4;
      const auto wraps = [&](Index entry) {
        const auto sums = wrapped_sums(*comparison.answer.products(entry), {bits, is_signed});
        const PrintedNumber& number = comparison.claim[entry];
        const auto gives = [&](long double sum) {
          return number.matches(static_cast<double>(comparison.result_of(sum)));
        };
        // The root of any sum that wraps below zero is NaN, so that says little.
        chance *= std::isnan(number.value)
                      ? 0.05
                      : std::max(1.0, comparison.resolution(entry)) / std::ldexp(1.0, bits);
        return sums && (gives(sums->whole) || gives(sums->products));
      };
      if (!some_entries_are(comparison, wraps)) continue;
      return Fit{fmt::format("this is what is left modulo 2^{}, as in {}int{}", bits,
                             is_signed ? "" : "u", bits),
                 chance};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Fit> fit_overflow(const Comparison& comparison, const char* detail) {
  const Type type = type_of(part_scalar(comparison.problem().type));
  const auto overflows = [&](Index entry) {
    const double exact = comparison.answer.exact[entry];
    const double sum = round_to(type, static_cast<double>(comparison.sum_behind(exact)));
    return std::isinf(sum) && comparison.claim[entry].value == sum &&
           std::isfinite(round_to(type, exact));
  };
  if (!some_entries_are(comparison, overflows)) return std::nullopt;
  return Fit{fmt::format(fmt::runtime(detail), name_of(type))};
}

std::optional<Fit> fit_underflow(const Comparison& comparison, const char* detail) {
  const Type type = type_of(part_scalar(comparison.problem().type));
  double chance = 0.03;  // With such data it is likelier than any other mistake that fits.
  const auto underflows = [&](Index entry) {
    const PrintedNumber& number = comparison.claim[entry];
    const double reach = number.slack + comparison.answer.spreads[entry].radius;
    for (const double result : results_after_underflow(comparison, entry, type)) {
      const double distance = std::fabs(number.value - result);
      if (!(distance <= reach)) continue;
      const double width = comparison.resolution(entry) + 2 * distance;
      chance *= std::fmin(1.0, width / comparison.scale(entry));
      return true;
    }
    return false;
  };
  if (!some_entries_are(comparison, underflows)) return std::nullopt;
  return Fit{fmt::format(fmt::runtime(detail), name_of(type)), chance};
}

std::vector<Mistake> range_mistakes() {
  return {
      {"overflow_in_16_bits", kChanceForOneOutcome, overflow_in_16_bits,
       "Keep the sum and the result in float: f16 ends at 65,504."},
      of_one_sum({"products_underflow", kChanceForOneOutcome, products_underflow,
                  "Convert to float before you multiply, or call a dot in place of (x * y).sum().",
                  true}),
      of_one_sum({"integer_wrap", kChanceForSearches, integer_wrap,
                  "Widen the integers before they are multiplied, as with x.astype('int64'), or "
                  "use doubles."}),
  };
}

}  // namespace dotbench::bench::diagnosis
