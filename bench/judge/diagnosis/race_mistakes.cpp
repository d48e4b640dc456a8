// Threads that overwrite each other's sums.
#include <fmt/format.h>

#include <algorithm>

#include "judge/diagnosis/mistakes.hpp"
#include "judge/diagnosis/searches.hpp"
#include "model/problem.hpp"

namespace dotbench::bench::diagnosis {
namespace {

constexpr Index kUsualBlock = 256;
constexpr Index kLargestBlock = 1024;

std::optional<Fit> one_product_of(const Comparison& comparison, Index output) {
  const int parts = result_parts(comparison.problem());
  const double unit = std::ldexp(1.0, -format_of(real_type(comparison.problem().type)).precision);
  const Index length = extent_of(comparison.problem()).length;
  std::vector<bool> matches(length, true);
  double chance = 1;  // For any one term.
  double share = 1;   // Of the terms that are about as wrong.
  for (Index entry = output * parts; entry < (output + 1) * parts; ++entry) {
    const PrintedNumber& number = comparison.claim[entry];
    const long double got = comparison.sum_behind(number.value);
    const long double slack = comparison.sum_behind(number.value + number.slack) - got;
    const Rivals rivals(comparison, entry);
    double count = 0;
    comparison.answer.products(entry)->for_each_term([&](Index k, const Estimate& term) {
      if (!(std::fabs(term.sum - got) - 3 * unit * term.magnitude <= slack)) matches[k] = false;
      if (rivals.include(term.sum)) ++count;
    });
    const double width = comparison.resolution(entry) + 4 * unit * std::fabs(number.value);
    if (!(width < comparison.scale(entry))) continue;
    chance *= width / comparison.scale(entry);
    share *= count / static_cast<double>(length);
  }
  const Index later = std::find(matches.rbegin(), matches.rend(), true) - matches.rbegin();
  if (later == length) return std::nullopt;
  // The last writer wins. So a late term, or thread 0's, counts for more than one among millions.
  const Index tried = matches.front() ? 4 : std::min(length, 4 * (later + 1));
  const Index term = matches.front() ? 1 : length - later;
  return Fit{fmt::format("this is a single product: term {} of {}", term, length),
             chance * std::max(1.0, share * static_cast<double>(tried))};
}

std::optional<Fit> race_kept_one_product(const Comparison& comparison) {
  const Extent extent = extent_of(comparison.problem());
  if (extent.pattern || extent.length < 2) return std::nullopt;
  double chance = 1;
  for (Index output = 0; output < extent.outputs; ++output) {
    std::optional<Fit> fit = one_product_of(comparison, output);
    if (!fit || extent.outputs == 1) return fit;
    chance *= std::min(fit->chance, 1.0);
  }
  return Fit{"each result is a single product", chance};
}

// The same thread wins in every block, or the last thread that has a term.
std::optional<Fit> same_thread_of_each_block(const Comparison& comparison, const Products& products,
                                             const std::vector<Estimate>& sums) {
  const Index length = products.terms();
  const auto threads = static_cast<Index>(sums.size());
  const auto fit_thread = [&](Index thread, double rivals) -> std::optional<Fit> {
    if (!comparison.may_fit(comparison.worst, sums[thread])) return std::nullopt;
    Computation wrong(comparison.problem());
    wrong.keeps = [=](Index k) { return k % threads == thread; };
    return comparison.fit(
        wrong, fmt::format("only thread {} of each block of {} counted", thread, threads), rivals);
  };

  std::optional<Fit> best;
  for (const Index thread : {Index{0}, threads - 1, Index{31}, threads - 32}) {
    if (thread >= 0 && thread < threads) keep_better(best, fit_thread(thread, 4));
  }
  Estimate with_last = sums.back();
  with_last.add(products.term(length - 1));
  if (length % threads != 0 && comparison.may_fit(comparison.worst, with_last)) {
    Computation wrong(comparison.problem());
    wrong.keeps = [=](Index k) { return k % threads == threads - 1 || k == length - 1; };
    const std::string detail =
        fmt::format("only the last thread of each block of {} counted", threads);
    keep_better(best, comparison.fit(wrong, detail, 4));
  }
  if (best) return best;
  const long double got = comparison.sum_behind(comparison.claim[comparison.worst].value);
  const auto nearer = [got](const Estimate& a, const Estimate& b) {
    return std::fabs(a.sum - got) < std::fabs(b.sum - got);
  };
  const Index nearest = std::min_element(sums.begin(), sums.end(), nearer) - sums.begin();
  // The threads' sums may crowd together, so the chance follows from how many lie near this one.
  const long double span = (*std::max_element(sums.begin(), sums.end(), nearer)).sum - got;
  const double crowding = std::max(1.0, static_cast<double>(std::fabs(got / span)));
  const double rivals = kUnusual * static_cast<double>(threads) * std::sqrt(crowding);
  return allowing_for_whole_numbers(fit_thread(nearest, rivals), comparison, rivals);
}

// Where a different thread wins in each block, only the size of the sum can be foretold. Some
// block size gives nearly any size, so this convinces only for the one that was probably used.
std::optional<Fit> any_thread_of_each_block(const Comparison& comparison, const Products& products,
                                            Index threads) {
  constexpr double kDeviations = 3;
  constexpr double kWidestShare = 0.2;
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
  const long double reach = kDeviations * std::sqrt(variance);
  const long double distance = std::fabs(comparison.sum_behind(comparison.claim[0].value) - mean);
  if (!(distance <= reach && reach < kWidestShare * std::fabs(mean))) return std::nullopt;
  const auto& launch = comparison.answer.launch;
  const bool is_likely = threads == (launch ? launch->threads : kUsualBlock);
  return Fit{fmt::format("this is about what one product from each block of {} adds up to ({:.4g})",
                         threads, static_cast<double>(comparison.result_of(mean))),
             is_likely ? kChanceForSearches : kChanceWorthAMention};
}

std::optional<Fit> race_kept_one_per_block(const Comparison& comparison) {
  const auto products = comparison.answer.products(comparison.worst);
  std::optional<Fit> best;
  const auto try_blocks = [&](const std::vector<Estimate>& sums) {
    const auto threads = static_cast<Index>(sums.size());
    if (threads < 2 || products->terms() <= threads) return;
    keep_better(best, same_thread_of_each_block(comparison, *products, sums));
    const long double share = comparison.sum_behind(comparison.claim[0].value) /
                              comparison.sum_behind(comparison.answer.exact[0]) * threads;
    if (comparison.entries() == 1 && share > 0.5 && share < 2) {
      keep_better(best, any_thread_of_each_block(comparison, *products, threads));
    }
  };
  if (const auto& launch = comparison.answer.launch) {
    try_blocks(sums_of_threads(*products, launch->threads));
  }
  for (auto sums = sums_of_threads(*products, kLargestBlock); sums.size() >= 32;) {
    try_blocks(sums);
    const std::size_t half = sums.size() / 2;
    for (std::size_t thread = 0; thread < half; ++thread) sums[thread].add(sums[thread + half]);
    sums.resize(half);
  }
  return best;
}

}  // namespace

std::vector<Mistake> race_mistakes() {
  return {
      of_one_sum({"race_kept_one_product", kChanceForSearches, race_kept_one_product,
                  "Threads that all do `*sum += x * y` overwrite each other, with or without a "
                  "barrier. Use "
                  "atomicAdd or a tree."}),
      of_one_sum({"race_kept_one_per_block", kChanceForSearches, race_kept_one_per_block,
                  "The threads of a block overwrite each other's sum, or their sums are never "
                  "combined. Use "
                  "atomicAdd or a tree within the block."}),
  };
}

}  // namespace dotbench::bench::diagnosis
