// Running sums that have too few bits for their terms.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "judge/diagnosis/mistakes.hpp"
#include "judge/diagnosis/splits.hpp"
#include "model/names.hpp"

namespace dotbench::bench::diagnosis {
namespace {

std::optional<Fit> stalled_in(const Comparison& comparison, Type accumulator) {
  if (!comparison.chance_of_format(accumulator)) return std::nullopt;
  const bool is_usual = accumulator == real_type(comparison.problem().type);
  std::optional<Fit> fit;
  for (Index entry = 0; entry < comparison.entries(); ++entry) {
    const PrintedNumber& number = comparison.claim[entry];
    const Spread& spread = comparison.answer.spreads[entry];
    const std::optional<double> stall =
        is_usual ? spread.stall : find_stall(*comparison.answer.products(entry), accumulator);
    // Fusing, or another order of arrival, moves a stalled sum a little.
    const double reach = number.slack + comparison.scale(entry) / 500;
    const bool stands_out =
        comparison.resolution(entry) <= kChanceForOneOutcome * comparison.error(entry) &&
        comparison.error(entry) > spread.good_radius;
    if (stall && stands_out && std::isfinite(reach) && std::fabs(number.value - *stall) <= reach) {
      fit = Fit{fmt::format(
          "a running sum in {} stopped growing, because the terms became too small to change it. "
          "That gives {:.9g}",
          name_of(accumulator), *stall)};
    } else if (!spread.admits(number)) {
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

// The evidence is an order that gives the very number, or digits that show the format in a value
// that is no further off than such sums are.
std::optional<Fit> accumulated_in(const Comparison& comparison, Type format) {
  constexpr double kCostOfARange = 50;
  // It is how most such sums are written, so giving the very number is evidence enough.
  constexpr double kFavourForOneLoop = 1 / kChanceForOneOutcome;
  const std::optional<double> format_chance = comparison.chance_of_format(format);
  if (!format_chance) return std::nullopt;
  const std::vector<SummationOrder>& orders = comparison.answer.orders;
  const auto is_pairwise = [](const SummationOrder& order) {
    return order.method == SummationOrder::Method::pairwise;
  };
  const std::size_t tried =
      std::find_if(orders.begin(), orders.end(), is_pairwise) - orders.begin() + 1;
  std::vector<double> chances(tried, 1);  // Infinite once the order has missed an entry.
  bool in_range = true;
  for (Index entry = 0; entry < comparison.entries(); ++entry) {
    const PrintedNumber& number = comparison.claim[entry];
    const Spread& right = comparison.answer.spreads[entry];
    const double ulp = ulp_of(number.value, format_of(format));
    const double got = round_to(format, number.value);
    std::set<double> rivals;
    double worst = 0;
    for (std::size_t o = 0; o < tried; ++o) {
      const double value = comparison.answer.products(entry)->add_in_16_bits(orders[o], format);
      const double error = std::fabs(value - right.exact);
      if (error < std::fabs(right.exact) / 4 + right.magnitude / 100)
        worst = std::max(worst, error);
      if (std::fabs(value - got) <= comparison.scale(entry) / 2 + number.slack)
        rivals.insert(value);
      const double width = std::max(ulp, comparison.resolution(entry));
      const double chance = static_cast<double>(rivals.size()) * width / comparison.scale(entry);
      const bool gives = std::isfinite(value) && (value == got || number.matches(value));
      chances[o] =
          gives && std::isfinite(chances[o]) ? chances[o] * std::fmin(chance, 1.0) : HUGE_VAL;
    }
    in_range = in_range && comparison.error(entry) <= kMargin * worst + 2 * ulp;
    if (!in_range && std::isinf(*std::min_element(chances.begin(), chances.end()))) return {};
  }
  chances[0] /= kFavourForOneLoop;
  const auto best = std::min_element(chances.begin(), chances.end());
  if (*best <= 1) {
    return Fit{fmt::format("this is the sum in {}, added as {}", name_of(format),
                           orders[best - chances.begin()].name),
               *best * *format_chance};
  }
  const bool is_own_format = format == comparison.problem().type;
  return Fit{fmt::format("this is a number of {0}, as far off as sums in {0} are", name_of(format)),
             std::min(kCostOfARange * *format_chance, is_own_format ? kChanceWorthAMention : 1)};
}

// The median of the entries' errors, as shares of their magnitudes. An entry that happens to be
// nearly right might have been as far off.
double usual_error_share(const Comparison& comparison) {
  Values shares;
  for (Index entry = 0; entry < comparison.entries(); ++entry) {
    const double share = comparison.error(entry) / comparison.answer.spreads[entry].magnitude;
    if (std::isfinite(share)) shares.push_back(share);
  }
  std::sort(shares.begin(), shares.end());
  return shares.empty() ? 0 : shares[shares.size() / 2];
}

// The evidence is a split that gives the very number in every entry.
std::optional<Fit> split_in(const Comparison& comparison, Type format) {
  constexpr Index kLongestTried = Index{1} << 18U;
  constexpr double kCostOfASearch = kChanceForOneOutcome / kChanceForSearches;
  const bool is_stored_so = comparison.chance_of_format(format).has_value();
  if (!is_stored_so && format != comparison.problem().type) return std::nullopt;
  if (products_per_sum(comparison.problem()) > kLongestTried ||
      !judged(comparison.problem().op).is_one_sum)
    return std::nullopt;
  const auto gives = [&](Index entry, double value) {
    const PrintedNumber& number = comparison.claim[entry];
    return std::isfinite(value) && number.matches(is_stored_so ? round_to(format, value) : value);
  };

  const Index worst = comparison.worst;
  const double usual_share = usual_error_share(comparison);
  std::set<double> rivals;
  for (const Split& split : common_splits(products_per_sum(comparison.problem()))) {
    const auto results_of = [&](Index entry) {
      return add_split(*comparison.answer.products(entry), split, format);
    };
    std::vector<std::size_t> fitting;
    const std::vector<NamedResult> results = results_of(worst);
    for (std::size_t r = 0; r < results.size(); ++r) {
      const double distance = std::fabs(results[r].value - comparison.claim[worst].value);
      if (distance <= comparison.scale(worst) / 2) rivals.insert(results[r].value);
      if (gives(worst, results[r].value)) fitting.push_back(r);
    }
    double chance = kCostOfASearch * std::max(1.0, static_cast<double>(rivals.size()));
    for (Index entry = 0; entry < comparison.entries() && !fitting.empty(); ++entry) {
      const std::vector<NamedResult> own = entry == worst ? results : results_of(entry);
      const auto misses = [&](std::size_t r) { return !gives(entry, own[r].value); };
      fitting.erase(std::remove_if(fitting.begin(), fitting.end(), misses), fitting.end());
      const double step =
          is_stored_so ? ulp_of(comparison.claim[entry].value, format_of(format)) : 0;
      const double usual_error = usual_share * comparison.answer.spreads[entry].magnitude;
      const double range = comparison.entries() == 1 ? comparison.scale(entry) : 2 * usual_error;
      chance *= std::fmin(1.0, std::max(step, comparison.resolution(entry)) / range);
    }
    if (!fitting.empty()) return Fit{"this is the sum in " + results[fitting[0]].name, chance};
  }
  return std::nullopt;
}

std::optional<Fit> narrow_accumulator(const Comparison& comparison) {
  const Type type = comparison.problem().type;
  std::optional<Fit> best;
  for (const Type format : {Type::f16, Type::bf16}) {
    if (size_of(type) == 2 && format != type) continue;
    keep_better(best, accumulated_in(comparison, format));
    keep_better(best, split_in(comparison, format));
  }
  return best;
}

// What an integer holds in the end, if the terms are added to it in `type`. Either each new sum
// loses its fraction, as with `sum += term`, or each term does. NaN if there is none to lose.
double add_to_an_integer(const Products& products, Type type, bool cuts_terms) {
  double sum = 0;
  bool lost_a_fraction = false;
  products.for_each_term([&](Index, const Estimate& exact_term) {
    const double term = round_to(type, static_cast<double>(exact_term.sum));
    lost_a_fraction = lost_a_fraction || term != std::trunc(term);
    sum = cuts_terms ? sum + std::trunc(term)
                     : std::trunc(round_to(type, round_to(type, sum) + term));
  });
  if (!lost_a_fraction) return std::nan("");
  return round_to(products.real_type(), products.finish().in_double(sum));
}

std::optional<Fit> integer_accumulator(const Comparison& comparison) {
  // Few other mistakes give a whole number for terms that are not whole.
  constexpr double kChanceOfAWholeNumber = 0.005;
  const PrintedNumber& worst = comparison.claim[comparison.worst];
  if (!comparison.answer.finish->rounds && !worst.matches(std::round(worst.value)))
    return std::nullopt;
  for (const bool cuts_terms : {false, true}) {
    for (const Type type : {Type::f32, Type::f64}) {
      double chance = 2;
      bool fits = true;
      for (Index entry = 0; fits && entry < comparison.entries(); ++entry) {
        const PrintedNumber& number = comparison.claim[entry];
        const double sum = add_to_an_integer(*comparison.answer.products(entry), type, cuts_terms);
        fits = std::isnan(sum)
                   ? entry != comparison.worst && number.matches(comparison.answer.exact[entry])
                   : number.matches(sum);
        const double width = comparison.resolution(entry);
        const bool shows_a_whole_number =
            number.value == std::round(number.value) && width <= 1 && number.step == 0;
        chance *= std::fmin(1.0, shows_a_whole_number ? std::min(width, kChanceOfAWholeNumber) /
                                                            comparison.error(entry)
                                                      : width / comparison.scale(entry));
      }
      if (!fits) continue;
      return Fit{fmt::format("this is the sum in an integer, where {} loses its fraction",
                             cuts_terms ? "each term" : "each new sum"),
                 chance};
    }
  }
  return std::nullopt;
}

}  // namespace

const Mistake kSumStoppedGrowing = {
    "sum_stopped_growing", kChanceForOneOutcome, sum_stopped_growing,
    "Add in a tree, in blocks, with Kahan's method or in a wider type."};

std::vector<Mistake> accumulator_mistakes() {
  return {
      {"narrow_accumulator", kChanceForOneOutcome, narrow_accumulator,
       "Keep the running sum in float. NumPy and PyTorch: sum(dtype=float32). cuBLAS: "
       "CUBLAS_COMPUTE_32F. For PyTorch's matmul, also turn off "
       "torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction and its bf16 twin."},
      of_one_sum(
          {"integer_accumulator", kChanceForSearches, integer_accumulator,
           "Give the running sum a floating-point type. std::accumulate, std::inner_product and "
           "thrust::reduce take it from the start value, as `auto` does: write 0.0f or 0.0, not "
           "0."}),
  };
}

}  // namespace dotbench::bench::diagnosis
