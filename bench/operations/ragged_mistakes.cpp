// Terms that reach the wrong output, or none.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "judge/diagnosis/mistakes.hpp"
#include "operations/ragged.hpp"

namespace dotbench::bench {
namespace {

using namespace diagnosis;  // NOLINT(google-build-using-namespace)

bool is_right(const Comparison& comparison, Index entry) {
  return comparison.answer.spreads[entry].admits(comparison.claim[entry]);
}

// With each index and start changed. A term that then has no output is lost.
template <class ChangeIndex, class ChangeStart>
std::optional<Fit> fit_pattern(const Comparison& comparison, const ChangeIndex& change_index,
                               const ChangeStart& change_start, std::string detail,
                               double rivals = 1) {
  if (comparison.is_all_zeros()) return std::nullopt;  // They may never have been written.
  Computation wrong(comparison.problem());
  const Pattern& right = *wrong.problem.pattern;
  PatternRecipe recipe = right.recipe();
  recipe.arrangement = Arrangement::stored;
  recipe.index = right.index();
  if (!right.is_by_index()) recipe.starts = right.starts();
  for (Index& value : recipe.index) value = change_index(&value - recipe.index.data(), value);
  for (Index& start : recipe.starts) start = std::clamp<Index>(change_start(start), 0, recipe.rows);
  wrong.problem.pattern = make_pattern(std::move(recipe));
  return comparison.fit(wrong, std::move(detail), rivals);
}

std::optional<Fit> wrong_base(const Comparison& comparison) {
  const Operation& op = operation(comparison.problem().op);
  std::optional<Fit> best;
  for (const Index shift : {1, -1}) {
    const auto try_shifts = [&](Index of_index, Index of_starts, const char* what) {
      const std::string detail = fmt::format("{} that count from {} were read as counting from {}",
                                             what, shift > 0 ? 1 : 0, shift > 0 ? 0 : 1);
      keep_better(best, fit_pattern(
                            comparison, [=](Index, Index value) { return value + of_index; },
                            [=](Index start) { return start + of_starts; }, detail));
    };
    if (op.takes_index) try_shifts(shift, 0, "indices");
    if (op.takes_starts) try_shifts(0, shift, "starts");
    if (op.takes_index && op.takes_starts) try_shifts(shift, shift, "indices and starts");
  }
  return best;
}

// Of x as a whole, as when the number of blocks is rounded down.
std::optional<Fit> dropped_last_rows(const Comparison& comparison) {
  constexpr Index kLargestBlock = 4096;
  const Index rows = comparison.problem().pattern->rows();
  std::set<Index> ends = {rows - 1};
  for (Index unit = 2; unit <= kLargestBlock; unit *= 2) ends.insert((rows - 1) / unit * unit);
  std::optional<Fit> best;
  for (const Index end : ends) {
    if (end <= 0) continue;
    const std::string detail = fmt::format(
        "only the first {} of {} terms were added, and the last {} lost", end, rows, rows - end);
    keep_better(best,
                fit_pattern(
                    comparison, [=](Index row, Index value) { return row < end ? value : -1; },
                    [=](Index start) { return std::min(start, end); }, detail,
                    static_cast<double>(ends.size())));
  }
  return best;
}

std::optional<Fit> empty_output(const Comparison& comparison) {
  const Extent extent = extent_of(comparison.problem());
  std::optional<Index> first;
  for (Index entry = 0; entry < comparison.entries(); ++entry) {
    if (is_right(comparison, entry)) continue;
    if (extent.length_of(entry) > 0) return std::nullopt;
    if (!first) first = entry;
  }
  if (!first) return std::nullopt;
  return Fit{fmt::format("only outputs without terms are wrong: entry {} is {:.9g}, and not 0",
                         *first + 1, comparison.claim[*first].value)};
}

// Nothing if no one term is that near.
std::optional<Index> last_term_near(const Products& products, long double value, double reach) {
  std::optional<Index> last;
  products.for_each_term([&](Index k, const Estimate& term) {
    if (std::fabs(term.sum - value) <= reach) last = k;
  });
  return last;
}

bool has_subset_near(const Products& products, long double value, double reach) {
  std::vector<long double> sums = {0};
  products.for_each_term([&](Index, const Estimate& term) {
    for (std::size_t i = 0, count = sums.size(); i < count; ++i) sums.push_back(sums[i] + term.sum);
  });
  return std::any_of(sums.begin() + 1, sums.end(),
                     [&](long double sum) { return std::fabs(sum - value) <= reach; });
}

// Each wrong output holds only some of its terms. Which ones can be told only where they are few,
// or one is left.
std::optional<Fit> lost_update(const Comparison& comparison) {
  constexpr Index kMostSearched = 12;
  constexpr Index kEnoughEntries = 2000;
  constexpr double kChanceOfAnySubset = 1e-4;  // So that a mistake that says which comes first.
  if (comparison.is_all_zeros()) return std::nullopt;
  const Extent extent = extent_of(comparison.problem());
  double chance = 1;
  Index wrong = 0;
  Index single = 0;
  Index last = 0;
  for (Index entry = 0; entry < comparison.entries() && wrong < kEnoughEntries; ++entry) {
    if (is_right(comparison, entry)) continue;
    const Index length = extent.length_of(entry);
    if (length < 2) return std::nullopt;
    ++wrong;
    const PrintedNumber& number = comparison.claim[entry];
    const auto products = comparison.answer.products(entry);
    const double reach = number.slack + comparison.answer.spreads[entry].radius;
    const double one_chance = std::max(comparison.resolution(entry), 2 * reach) /
                              std::max(comparison.scale(entry), comparison.error(entry));
    if (const auto k = last_term_near(*products, number.value, reach)) {
      ++single;
      last += *k + 1 == length ? 1 : 0;
      chance *= std::min(1.0, static_cast<double>(length) * one_chance);
    } else if (length <= kMostSearched) {
      if (!has_subset_near(*products, number.value, reach)) return std::nullopt;
      chance *= std::min(1.0, std::ldexp(one_chance, static_cast<int>(length)));
    }
  }
  if (wrong == 0) return std::nullopt;
  const char* kept = last == wrong     ? "only its last term, as NumPy's out[index] += x leaves it"
                     : single == wrong ? "only one of its terms"
                                       : "only some of its terms";
  return Fit{std::string("each wrong output has several terms, and holds ") + kept,
             last == wrong ? chance : std::max(chance, kChanceOfAnySubset)};
}

}  // namespace

std::vector<Mistake> RaggedSum::mistakes() const {
  std::vector<Mistake> own = {
      {"empty_output", kChanceForOneOutcome, empty_output,
       "Write 0 to each output without terms. numpy.add.reduceat gives an element of x there.",
       true},
      {kWrongIndexBase.name, kChanceForOneOutcome, wrong_base,
       "Fortran, MATLAB and MatrixMarket files count from 1. C and NumPy count from 0."},
      {"dropped_tail", kChanceForSearches, dropped_last_rows,
       "Round the number of blocks up and test i < n, or use a grid-stride loop."}};
  if (takes_starts) return own;
  own.push_back({"lost_update", kChanceForSearches, lost_update,
                 "Where an index repeats, a plain += overwrites another addition. Use atomicAdd, "
                 "numpy.add.at, numpy.bincount or PyTorch's index_add_."});
  return own;
}

}  // namespace dotbench::bench
