// Sums that lost terms, or gained some.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "judge/diagnosis/mistakes.hpp"
#include "judge/diagnosis/searches.hpp"
#include "model/problem.hpp"

namespace dotbench::bench::diagnosis {
namespace {

constexpr Index kWarp = 32;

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

// The end of any one reduced dimension, with the count left as it was or shortened too. Each is
// carried out, so this needs no single sum.
std::optional<Fit> dropped_end_of_axis(const Comparison& comparison) {
  constexpr Index kMostTriedInFull = 32;
  const Problem& problem = comparison.problem();
  const Index terms = extent_of(problem).length;
  std::vector<std::pair<Computation, std::string>> candidates;
  Index inner = 1;
  for (int d = problem.axis ? problem.axis.last() : 0; d >= 0; --d) {
    if (problem.axis && !problem.axis.has(d)) continue;
    const Index length = problem.axis ? problem.x.layout.shape[d] : terms;
    std::set<Index> lengths = usual_lengths(comparison.answer, length);
    for (Index kept = 1; length <= kMostTriedInFull && kept < length; ++kept) lengths.insert(kept);
    for (const Index kept : lengths) {
      if (kept <= 0 || kept >= length) continue;
      Computation wrong(problem);
      wrong.keeps = [=](Index k) { return k / inner % length < kept; };
      const std::string detail =
          fmt::format("the last {} of {} {} were lost", length - kept, length,
                      problem.axis.are_several() ? fmt::format("along axis {}", d) : "terms");
      candidates.emplace_back(wrong, detail);
      wrong.finished_as = terms / length * kept;
      if (finish_of(problem)->rounds) candidates.emplace_back(wrong, detail + ", and not counted");
    }
    inner *= length;
  }
  std::optional<Fit> best;
  for (const auto& [wrong, detail] : candidates) {
    const auto products = wrong.products(comparison.worst);
    Estimate estimate = products->estimate();
    estimate.sum = comparison.answer.finish->sum_behind(products->finish().of(estimate.sum));
    if (!comparison.may_fit(comparison.worst, estimate)) continue;
    keep_better(best, comparison.fit(wrong, detail, static_cast<double>(candidates.size())));
  }
  return best;
}

std::optional<Fit> dropped_tail(const Comparison& comparison) {
  if (!judged(comparison.problem().op).is_one_sum) return dropped_end_of_axis(comparison);
  if (comparison.problem().axis.are_several()) {
    if (std::optional<Fit> fit = dropped_end_of_axis(comparison)) return fit;
  }
  const Index entry = comparison.worst;
  const auto products = comparison.answer.products(entry);
  const Index length = products->terms();
  const std::set<Index> usual = usual_lengths(comparison.answer, length);
  auto next_usual = usual.upper_bound(0);
  std::multimap<long double, Index> candidates;  // By their distance from the claim.
  double usual_rivals = 0;
  double rivals = 0;
  Estimate sum;
  Estimate nearest_sum{HUGE_VALL, 0};
  Index nearest = 0;
  const long double got = comparison.sum_behind(comparison.claim[entry].value);
  const Rivals as_wrong(comparison, entry);
  products->for_each_term([&](Index k, const Estimate& term) {
    if (k + 1 == length) return;
    sum.add(term);
    const bool rival = as_wrong.include(sum.sum);
    if (rival) ++rivals;
    if (next_usual != usual.end() && *next_usual == k + 1) {
      ++next_usual;
      if (rival) ++usual_rivals;
      if (std::isfinite(sum.sum - got) && comparison.may_fit(entry, sum)) {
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
  const std::size_t most = length > kLongSum ? 2 : 6;
  while (candidates.size() > most) candidates.erase(std::prev(candidates.end()));
  for (const auto& [distance, kept] : candidates) keep_better(best, fit_length(kept, usual_rivals));
  const double least_chance =
      kUnusual * rivals * comparison.resolution(entry) / comparison.scale(entry);
  if (nearest > 0 && usual.count(nearest) == 0 &&
      (length <= kLongSum || least_chance <= kChanceWorthAMention) &&
      comparison.may_fit(entry, nearest_sum)) {
    keep_better(best, allowing_for_whole_numbers(fit_length(nearest, kUnusual * rivals), comparison,
                                                 rivals));
  }
  return best;
}

// A block of `threads` whose last warp is not full. Each thread takes `run` terms at a time.
Computation without_partial_warp(const Problem& problem, Index threads, Index run) {
  Computation wrong(problem);
  wrong.keeps = [=](Index k) { return k / run % threads < threads / kWarp * kWarp; };
  return wrong;
}

std::optional<Fit> dropped_partial_warp(const Comparison& comparison) {
  constexpr Index kRoundBlocks[] = {100, 200, 250, 500, 1000};
  const auto describe = [](Index threads) {
    return fmt::format(
        "the last {} threads of each block of {}, which do not fill a warp, were lost",
        threads % kWarp, threads);
  };
  const Problem& problem = comparison.problem();
  const Index length = extent_of(problem).longest();
  std::optional<Fit> best;
  if (const auto& launch = comparison.answer.launch) {
    const Index threads = launch->threads;
    if (threads < kWarp || threads % kWarp == 0) return std::nullopt;
    const Index share = std::max<Index>(detail::divide_up(length, launch->blocks * threads), 1);
    for (const Index run : std::set<Index>{1, 2, 4, share}) {
      keep_better(
          best, comparison.fit(without_partial_warp(problem, threads, run), describe(threads), 2));
    }
    return best;
  }
  const std::vector<Estimate> sums =
      sums_of_threads(*comparison.answer.products(comparison.worst), 1000);
  for (const Index threads : kRoundBlocks) {
    const Computation wrong = without_partial_warp(problem, threads, 1);
    Estimate sum;
    for (Index k = 0; k < 1000; ++k) sum.add(wrong.keeps(k) ? sums[k] : Estimate{});
    if (threads > length || !comparison.may_fit(comparison.worst, sum)) continue;
    keep_better(best, comparison.fit(wrong, describe(threads), 4));
  }
  return allowing_for_whole_numbers(best, comparison, 4);
}

std::optional<Fit> padding_counted(const Comparison& comparison) {
  if (comparison.problem().pattern) return std::nullopt;  // Each output would have its own.
  const Index length = extent_of(comparison.problem()).length;
  std::set<Index> tiles;
  for (Index lanes = 4; lanes <= 8192 || lanes < 2 * length; lanes *= 2) tiles.insert(lanes);
  if (const auto& launch = comparison.answer.launch) {
    constexpr Index kMostIdleThreads = 1 << 24;  // Each is simulated.
    const Index grid = Index{launch->blocks} * launch->threads;
    tiles.insert({launch->threads, grid - length <= kMostIdleThreads ? grid : launch->threads});
  }
  // Only a real part gains from it.
  const Index entry = comparison.worst - comparison.worst % result_parts(comparison.problem());
  const long double excess = comparison.sum_behind(comparison.claim[entry].value) -
                             comparison.sum_behind(comparison.answer.exact[entry]);
  const auto unused = [&](Index lanes) { return (lanes - length % lanes) % lanes; };
  // Of several tiles that leave as many lanes unused, the largest is likeliest to be the block.
  const Index lanes = *std::min_element(tiles.rbegin(), tiles.rend(), [&](Index a, Index b) {
    return std::fabs(unused(a) - excess) < std::fabs(unused(b) - excess);
  });
  if (unused(lanes) == 0 || !(std::fabs(unused(lanes) - excess) < excess / 4)) return std::nullopt;
  Computation wrong(comparison.problem());
  wrong.padding = unused(lanes);
  const std::string detail =
      fmt::format("the {} unused lanes of a last block of {} each added 1", wrong.padding, lanes);
  return allowing_for_whole_numbers(comparison.fit(wrong, detail), comparison, 1);
}

// The whole sum, a number of times over. `detail` has a place for that number.
std::optional<Fit> fit_multiple(const Comparison& comparison, const char* detail) {
  constexpr double kMostCalls = 100'000;
  const Values& exact = comparison.answer.exact;
  const Type type = real_type(comparison.problem().type);
  const long double ratio = comparison.sum_behind(comparison.claim[comparison.worst].value) /
                            comparison.sum_behind(exact[comparison.worst]);
  if (!(ratio >= 1.5 && ratio <= kMostCalls)) return std::nullopt;
  const Index calls = std::llround(ratio);
  double chance = 1;  // A wrong factor scales all entries alike, so only one of them is evidence.
  for (Index entry = 0; entry < comparison.entries(); ++entry) {
    const PrintedNumber& number = comparison.claim[entry];
    const Spread& right = comparison.answer.spreads[entry];
    const long double sum = comparison.sum_behind(exact[entry]);
    double in_turn = 0;
    for (Index call = 0; call < calls; ++call)
      in_turn = round_to(type, static_cast<double>(in_turn + sum));
    const auto expected = static_cast<double>(comparison.result_of(calls * sum));
    const auto distance =
        static_cast<double>(std::fmin(std::fabs(number.value - expected),
                                      std::fabs(number.value - comparison.result_of(in_turn))));
    const double reach = right.radius == 0 ? 0 : right.radius + ulp_of(expected, format_of(type));
    if (!(distance <= number.slack + static_cast<double>(calls) * reach)) return std::nullopt;
    const auto step = static_cast<double>(comparison.result_of((calls + 1) * sum) - expected);
    chance =
        std::fmin(chance, std::max(comparison.resolution(entry), 2 * distance) / std::fabs(step));
  }
  // Few calls are likelier than many.
  return Fit{fmt::format(fmt::runtime(detail), calls), chance * (1 + std::log(calls))};
}

// Each call has added its sum to what the calls before it left.
std::optional<Fit> result_not_cleared(const Comparison& comparison) {
  return fit_multiple(comparison, "this is the sum of {} calls");
}

std::optional<Fit> terms_repeated(const Comparison& comparison) {
  std::optional<Fit> best = fit_multiple(
      comparison,
      "each term was added {} times in one call, as when that many blocks or ranks each add them "
      "all. To tell the two apart, set the result to zero and call once: repeated terms give this "
      "value again, and a result that was not cleared becomes right");
  const auto products = comparison.answer.products(comparison.worst);
  const Index length = products->terms();
  if (best || length < 2) return best;
  // By first term and count: a start value, a tail, and a last vector that overlaps the one before.
  std::set<std::pair<Index, Index>> runs = {{0, 1}, {length - 1, 1}};
  for (Index unit = 4; unit <= 1024 && unit < length; unit *= 2) {
    const Index tail = length % unit;
    runs.insert({length - unit, unit - tail});
    if (tail > 0) runs.insert({length - tail, tail});
  }
  const Estimate whole = products->estimate();
  const Rivals as_wrong(comparison, comparison.worst);
  double rivals = 1;
  Computation wrong(comparison.problem());
  long double least_distance = HUGE_VALL;
  for (const auto& [first, count] : runs) {
    Estimate sum = whole;
    for (Index k = first; k < first + count; ++k) sum.add(products->term(k));
    if (as_wrong.include(sum.sum)) ++rivals;
    const long double distance =
        std::fabs(comparison.result_of(sum.sum) - comparison.claim[comparison.worst].value);
    if (!(distance < least_distance) || !comparison.may_fit(comparison.worst, sum)) continue;
    least_distance = distance;
    wrong.first_repeated = first;
    wrong.repeated = count;
  }
  if (wrong.repeated == 0) return std::nullopt;
  const Index first = wrong.first_repeated + 1;
  const std::string detail = wrong.repeated == 1
                                 ? fmt::format("term {} of {} was added twice", first, length)
                                 : fmt::format("terms {} to {} of {} were added twice", first,
                                               first + wrong.repeated - 1, length);
  return allowing_for_whole_numbers(comparison.fit(wrong, detail, rivals), comparison, rivals);
}

}  // namespace

std::vector<Mistake> term_mistakes() {
  return {
      {"dropped_tail", kChanceForSearches, dropped_tail,
       "Round the number of blocks up and test i < n, or use a grid-stride loop."},
      of_one_sum({"dropped_partial_warp", kChanceForSearches, dropped_partial_warp,
                  "Count the warps as (blockDim.x + 31) / 32, or use a multiple of 32 threads."}),
      of_one_sum(
          {"padding_counted", kChanceForOneOutcome, padding_counted,
           "Lanes past the end must add 0: mask them, as with tl.load(..., mask=i < n, other=0)."}),
      of_one_sum({"result_not_cleared", kChanceForSearches, result_not_cleared,
                  "Set the result to zero before each call, as with cudaMemsetAsync. In BLAS, pass "
                  "beta = 0. "
                  "With Triton's autotuner, list it in reset_to_zero."}),
      of_one_sum({"terms_repeated", kChanceForSearches, terms_repeated,
                  "Give each term to one thread only: start from zero, step by the whole grid, and "
                  "begin the "
                  "tail where the main loop ends."}),
  };
}

}  // namespace dotbench::bench::diagnosis
