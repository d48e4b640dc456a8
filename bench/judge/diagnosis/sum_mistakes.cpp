// Sums that lost terms or multiplied the wrong way.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "judge/diagnosis/mistakes.hpp"
#include "model/problem.hpp"

namespace dotbench::bench::diagnosis {
namespace {

// An outcome that no usual launch explains must fit this many times better.
constexpr double kUnusual = 10;

std::set<Index> block_sizes(const RightAnswer& answer) {
  std::set<Index> sizes = {32, 64, 128, 256, 512, 1024};
  if (answer.launch) sizes.insert(answer.launch->threads);
  return sizes;
}

// Whether a sum is about as wrong as the claim, and so had a fair chance to fit it.
bool is_rival(const Comparison& comparison, Index entry, long double sum) {
  return std::fabs(sum - comparison.claim[entry].value) <= comparison.error(entry) / 2;
}

// Sums of whole numbers agree exactly far more often than their format suggests.
std::optional<Fit> allowing_for_whole_numbers(std::optional<Fit> fit, const Comparison& comparison,
                                              double rivals) {
  if (fit && comparison.answer.spreads[0].radius == 0) {
    fit->chance = std::max(fit->chance, rivals / comparison.error(0));
  }
  return fit;
}

std::optional<Fit> one_product_of(const Comparison& comparison, Index output) {
  const int parts = parts_of(comparison.problem().type);
  const double unit = std::ldexp(1.0, -format_of(real_type(comparison.problem().type)).precision);
  std::vector<bool> matches(extent_of(comparison.problem()).length, true);
  double chance = 1;
  for (Index entry = output * parts; entry < (output + 1) * parts; ++entry) {
    const PrintedNumber& number = comparison.claim[entry];
    double rivals = 0;
    long double largest = 0;
    Products(Computation(comparison.problem()), entry)
        .for_each_term([&](Index k, const Estimate& term) {
          const long double tolerance = number.slack + 2 * unit * term.magnitude;
          if (!(std::fabs(term.sum - number.value) <= tolerance)) matches[k] = false;
          if (is_rival(comparison, entry, term.sum)) ++rivals;
          largest = std::max(largest, term.magnitude);
        });
    const double width = 2 * (number.slack + 2 * unit * std::fabs(number.value));
    const auto covered = std::min<long double>(rivals * width, 2 * largest);
    chance *= std::min(1.0, static_cast<double>(covered) / comparison.error(entry));
  }
  const auto match = std::find(matches.begin(), matches.end(), true);
  if (match == matches.end()) return std::nullopt;
  return Fit{fmt::format("this is a single product: term {} of {}", match - matches.begin() + 1,
                         matches.size()),
             chance};
}

std::optional<Fit> race_kept_one_product(const Comparison& comparison) {
  const Extent extent = extent_of(comparison.problem());
  // Zero is more likely a result that was never written.
  const auto is_zero = [](const PrintedNumber& number) { return number.value == 0; };
  if (extent.length < 2 || std::all_of(comparison.claim.begin(), comparison.claim.end(), is_zero)) {
    return std::nullopt;
  }
  double chance = 1;
  for (Index output = 0; output < extent.outputs; ++output) {
    std::optional<Fit> fit = one_product_of(comparison, output);
    if (!fit || extent.outputs == 1) return fit;
    chance *= fit->chance;
  }
  return Fit{"each result is a single product", chance};
}

// The same thread wins in every block, or the last thread that has a term.
std::optional<Fit> same_thread_of_each_block(const Comparison& comparison, const Products& products,
                                             Index threads) {
  const Index length = products.terms();
  std::vector<Estimate> sums(threads);
  Estimate last_term;
  Index next = 0;
  products.for_each_term([&](Index, const Estimate& term) {
    sums[next].add(term);
    next = next + 1 == threads ? 0 : next + 1;
    last_term = term;
  });
  const auto fit_thread = [&](Index thread, bool and_last, double rivals) -> std::optional<Fit> {
    Estimate sum = sums[thread];
    if (and_last) sum.add(last_term);
    if (!comparison.may_fit(0, sum)) return std::nullopt;
    Computation wrong(comparison.problem());
    wrong.keeps = [=](Index k) { return k % threads == thread || (and_last && k == length - 1); };
    return comparison.fit(
        wrong, fmt::format("only thread {} of each block of {} counted", thread, threads), rivals);
  };

  std::optional<Fit> best;
  for (const Index thread : {Index{0}, threads - 1, Index{31}, threads - 32}) {
    if (thread >= 0 && thread < threads) keep_better(best, fit_thread(thread, false, 4));
  }
  if (length % threads != 0) keep_better(best, fit_thread(threads - 1, true, 4));
  if (best) return best;
  const auto nearer = [got = comparison.claim[0].value](const Estimate& a, const Estimate& b) {
    return std::fabs(a.sum - got) < std::fabs(b.sum - got);
  };
  const Index nearest = std::min_element(sums.begin(), sums.end(), nearer) - sums.begin();
  const double rivals = kUnusual * static_cast<double>(threads);
  return allowing_for_whole_numbers(fit_thread(nearest, false, rivals), comparison, rivals);
}

// Where a different thread wins in each block, only the size of the sum can be foretold.
std::optional<Fit> any_thread_of_each_block(const Comparison& comparison, const Products& products,
                                            Index threads) {
  constexpr double kDeviations = 4;
  const Index length = products.terms();
  long double mean = 0;
  long double variance = 0;
  long double sum = 0;
  long double squares = 0;
  Index count = 0;
  products.for_each_term([&](Index k, const Estimate& term) {
    sum += term.sum;
    squares += term.sum * term.sum;
    if (++count < threads && k + 1 < length) return;
    mean += sum / count;
    variance += std::max(0.0L, squares / count - (sum / count) * (sum / count));
    sum = squares = 0;
    count = 0;
  });
  const auto reach =
      static_cast<double>(kDeviations * std::sqrt(variance)) + comparison.claim[0].slack;
  const auto distance = static_cast<double>(std::fabs(comparison.claim[0].value - mean));
  const double chance = 2 * reach / comparison.error(0);
  // A range that takes in zero would fit a result that was never written.
  if (!(distance <= reach) || !(chance <= kChanceForSearches) || comparison.claim[0].value == 0) {
    return std::nullopt;
  }
  // Ranked after any exact fit, and the block sizes by how close they come.
  return Fit{fmt::format("this is about what one product from each block of {} adds up to ({:.4g})",
                         threads, static_cast<double>(mean)),
             kChanceForSearches * (0.5 + 0.5 * distance / (reach + 1e-300))};
}

std::optional<Fit> race_kept_one_per_block(const Comparison& comparison) {
  const Products products(Computation(comparison.problem()), 0);
  std::optional<Fit> best;
  for (const Index threads : block_sizes(comparison.answer)) {
    if (threads < 2 || products.terms() <= threads) continue;
    keep_better(best, same_thread_of_each_block(comparison, products, threads));
    if (comparison.claim.size() == 1) {
      keep_better(best, any_thread_of_each_block(comparison, products, threads));
    }
  }
  return best;
}

// What is left by a loop that ends one short, by a rounded-down count of blocks or vectors, and by
// a launch without a grid-stride loop.
std::set<Index> usual_lengths(const RightAnswer& answer, Index length) {
  std::set<Index> units = {100, 1000, 300 * 256};
  for (Index unit = 2; unit < length; unit *= 2) units.insert(unit);
  if (const auto& launch = answer.launch) {
    units.insert({launch->threads, Index{launch->blocks} * launch->threads});
  }
  std::set<Index> lengths = {length - 1};
  for (const Index unit : units) {
    lengths.insert((length - 1) / unit * unit);
    if (unit >= 32) lengths.insert(unit);
  }
  return lengths;
}

std::optional<Fit> dropped_tail(const Comparison& comparison) {
  const Products products(Computation(comparison.problem()), 0);
  const Index length = products.terms();
  const std::set<Index> usual = usual_lengths(comparison.answer, length);
  auto next_usual = usual.upper_bound(0);
  std::multimap<long double, Index> candidates;  // By their distance from the claim.
  double usual_rivals = 0;
  double rivals = 0;
  Estimate sum;
  Estimate nearest_sum{HUGE_VALL, 0};
  Index nearest = 0;
  const double got = comparison.claim[0].value;
  products.for_each_term([&](Index k, const Estimate& term) {
    if (k + 1 == length) return;
    sum.add(term);
    const bool rival = is_rival(comparison, 0, sum.sum);
    if (rival) ++rivals;
    if (next_usual != usual.end() && *next_usual == k + 1) {
      ++next_usual;
      if (rival) ++usual_rivals;
      if (std::isfinite(sum.sum - got) && comparison.may_fit(0, sum)) {
        candidates.emplace(std::fabs(sum.sum - got), k + 1);
      }
    }
    if (std::fabs(sum.sum - got) < std::fabs(nearest_sum.sum - got)) {
      nearest_sum = sum;
      nearest = k + 1;
    }
  });

  const auto fit_length = [&](Index kept, double among) {
    Computation wrong(comparison.problem());
    wrong.length = kept;
    return comparison.fit(
        wrong,
        fmt::format("only the first {} of {} terms were added, and the last {} lost", kept, length,
                    length - kept),
        std::max(among, 1.0));
  };
  std::optional<Fit> best;
  // Each costs as much as simulating the right sum.
  const std::size_t most = length > kLongSum ? 1 : 6;
  while (candidates.size() > most) candidates.erase(std::prev(candidates.end()));
  for (const auto& [distance, kept] : candidates) keep_better(best, fit_length(kept, usual_rivals));
  const double least_chance =
      kUnusual * rivals * comparison.answer.spreads[0].ulp / comparison.error(0);
  if (nearest > 0 && usual.count(nearest) == 0 &&
      (length <= kLongSum || least_chance <= kChanceForLayouts) &&
      comparison.may_fit(0, nearest_sum)) {
    keep_better(best, allowing_for_whole_numbers(fit_length(nearest, kUnusual * rivals), comparison,
                                                 rivals));
  }
  return best;
}

std::optional<Fit> fit_other_conjugation(const Comparison& comparison, Op from, Op to, bool swap,
                                         const char* detail) {
  if (comparison.problem().op != from || parts_of(comparison.problem().type) != 2)
    return std::nullopt;
  Computation wrong(comparison.problem());
  wrong.problem.op = to;
  if (swap) std::swap(wrong.problem.x, wrong.problem.y);
  return comparison.fit(wrong, detail);
}

std::optional<Fit> missing_conjugate(const Comparison& comparison) {
  return fit_other_conjugation(comparison, Op::dotc, Op::dot, false, "x was not conjugated");
}

std::optional<Fit> wrong_conjugate(const Comparison& comparison) {
  const Op op = comparison.problem().op == Op::dotc ? Op::dotc : Op::dot;
  std::optional<Fit> best =
      fit_other_conjugation(comparison, op, Op::dotc, true, "y was conjugated");
  keep_better(best,
              fit_other_conjugation(comparison, Op::dot, Op::dotc, false, "x was conjugated"));
  return best;
}

}  // namespace

std::vector<Mistake> sum_mistakes() {
  return {
      {"missing_conjugate", kChanceForLayouts, missing_conjugate,
       "Use the conjugating call: cdotc or zdotc, or NumPy's vdot."},
      {"wrong_conjugate", kChanceForLayouts, wrong_conjugate,
       "dotc conjugates its first argument, and dot (dotu in BLAS) neither."},
      {"race_kept_one_product", kChanceForSearches, race_kept_one_product,
       "Threads that all do `*sum += x * y` overwrite each other, with or without a barrier. Use "
       "atomicAdd or a tree."},
      {"race_kept_one_per_block", kChanceForSearches, race_kept_one_per_block,
       "The threads of a block overwrite each other's sum, or their sums are never combined. Use "
       "atomicAdd or a tree within the block."},
      {"dropped_tail", kChanceForSearches, dropped_tail,
       "Round the number of blocks up and test i < n, or use a grid-stride loop."},
  };
}

}  // namespace dotbench::bench::diagnosis
