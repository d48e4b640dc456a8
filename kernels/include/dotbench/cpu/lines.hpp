// Reduces each line of a view, or of two: chooses the loop that suits the layout, and shares the
// lines among threads.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <utility>

#include "dotbench/core/adapted.hpp"
#include "dotbench/core/axis.hpp"
#include "dotbench/cpu/line_rules.hpp"
#include "dotbench/cpu/short_lines.hpp"
#include "dotbench/cpu/side_by_side.hpp"
#include "dotbench/cpu/tuned.hpp"

namespace dotbench::detail::host {

// The longest chain of roundings in a plain dot along an axis, whichever loop takes it.
template <class T>
constexpr Index line_depth(Index terms) {
  return larger(plain_depth<T>(terms), kParts<T> * smaller(terms, side_by_side_depth(terms)));
}

// The lines as a grid. Groups are cut along one of its dimensions.
class LineGrid {
 public:
  struct Dimension {
    Index length, x, y, result;
    Index span() const { return std::abs(x) + std::abs(y); }
  };

  // Groups follow the shortest steps through memory, among dimensions of at least `wanted` lines.
  LineGrid(const Layout& x, const Layout& y, Index wanted) {
    Index results = 1;
    for (int d = x.rank - 1; d >= 0; results *= x.shape[d--]) {
      Dimension& inner = outer_[larger(rank_ - 1, 0)];
      if (x.shape[d] == 1) continue;
      if (rank_ > 0 && x.strides[d] == inner.length * inner.x &&
          y.strides[d] == inner.length * inner.y) {
        inner.length *= x.shape[d];
      } else {
        outer_[rank_++] = {x.shape[d], x.strides[d], y.strides[d], results};
      }
    }
    if (rank_ == 0) return;
    const auto order = [wanted](const Dimension& d) {
      return std::pair(-smaller(d.length, wanted), d.span());
    };
    int best = 0;
    for (int d = 1; d < rank_; ++d) best = order(outer_[d]) < order(outer_[best]) ? d : best;
    along_ = outer_[best];
    outer_[best] = outer_[--rank_];
  }

  const Dimension& along() const { return along_; }

  Index groups(Index width) const {
    Index count = divide_up(along_.length, width);
    for (int d = 0; d < rank_; ++d) count *= outer_[d].length;
    return count;
  }

  // How many lines a group has, and the offsets of the first.
  Dimension group(Index which, Index width) const {
    const Index cuts = divide_up(along_.length, width);
    const Index first = which % cuts * width;
    Dimension at{smaller(width, along_.length - first), first * along_.x, first * along_.y,
                 first * along_.result};
    which /= cuts;
    for (int d = 0; d < rank_; which /= outer_[d++].length) {
      const Index place = which % outer_[d].length;
      at.x += place * outer_[d].x;
      at.y += place * outer_[d].y;
      at.result += place * outer_[d].result;
    }
    return at;
  }

 private:
  Dimension along_ = {1, 0, 0, 0};
  Dimension outer_[kMaxRank] = {};
  int rank_ = 0;
};

struct LinePlan {
  enum Loop : std::uint8_t { alone, short_lines, side_by_side };

  Loop loop;
  Index width;  // The lines of a group.
  int run = 1;  // The lanes of a line, side by side.
};

// reduce_short_lines() pads a line with zeros.
template <class Rule>
inline constexpr bool kMayBeShort = !kCountsZeros<typename Rule::Total>;

// For lines of the layouts x and y, which start `along` apart.
template <class Rule, class T>
LinePlan plan_lines(const Layout& x, const Layout& y, const LineGrid::Dimension& along) {
  // Lines that are picked apart term by term should stay in the first-level cache meanwhile.
  constexpr Index kCachedTerms = 16384 / sizeof(T);
  constexpr Index kMostLanes = SideBySide<Rule, T>::kMostLines;
  constexpr Index kFewestRuns = 8;
  static_assert(larger(kMostLanes, kCachedTerms / kShortLanes<T>) <= DeclinedLines::kMost);
  const Index length = x.size();
  const Index cached = larger<Index>(kCachedTerms / larger<Index>(length, 1), 1);
  bool has_rule = length > 0;
  if constexpr (Rule::kIsExact) has_rule = has_rule && can_prove<RealOf<typename Rule::Output>>();
  if (!has_rule) return {LinePlan::alone, cached};

  const int last = x.rank - 1;
  const LineGrid::Dimension run{x.shape[last], x.strides[last], y.strides[last], 0};
  if (along.length > 1 && along.span() < run.span()) return {LinePlan::side_by_side, kMostLanes};
  if (length < kShortLanes<T>) return {LinePlan::side_by_side, smaller(cached, kMostLanes)};
  if (along.length > 1 && run.length <= smaller(kMostLanes, length / kFewestRuns) &&
      along.x == run.length * run.x && along.y == run.length * run.y) {
    return {LinePlan::side_by_side, kMostLanes / run.length, static_cast<int>(run.length)};
  }
  const bool is_short = kMayBeShort<Rule> && x.rank == 1 && length <= kLongestShortLine<T>;
  return {is_short ? LinePlan::short_lines : LinePlan::alone, cached};
}

// `alone(terms, threads)` gives the result of one line: of a long one, and of one that the rule
// declines. Without a y, pass x twice.
template <class Rule, class T, class Alone>
void reduce_lines(const Rule& rule, const Lines<T>& x, const Lines<T>& y,
                  typename Rule::Output* results, int threads, const Alone& alone) {
  if (x.starts.size() == 0) return;
  const Layout& line = x.first.layout();
  const Index length = line.size();
  const LineGrid grid(x.starts, y.starts, length < kShortLanes<T> ? kFewestLanes : 1);
  const LineGrid::Dimension& along = grid.along();
  const LinePlan plan = plan_lines<Rule, T>(line, y.first.layout(), along);
  const Index groups = grid.groups(plan.width);
  const Team team = team_for(threads, 2.0 * sizeof(T) * length * x.starts.size());
  const Index most_unshared =
      plan.loop == LinePlan::side_by_side ? chunk_rows(length) * plan.run : chunk_size<T>(length);
  const bool shares_groups = groups >= 4 * team.threads || length <= most_unshared;
  const Team own_team = shares_groups ? Team{} : team;

  parallel_for(groups, shares_groups ? team : Team{}, [&](Index which) {
    const LineGrid::Dimension at = grid.group(which, plan.width);
    const LineGroup<T, typename Rule::Output> group{
        {x.first.data() + at.x, along.x, line},
        {y.first.data() + at.y, along.y, y.first.layout()},
        static_cast<int>(at.length),
        results + at.result,
        along.result};
    const auto reduce_alone = [&](int i) {
      const ViewLoader<T> of_y = group.y.loader(i);
      group.results[i * along.result] = alone(
          Terms<T>{group.x.loader(i), Rule::kReadsY ? &of_y : nullptr, length}, own_team.threads);
    };
    DeclinedLines declined;
    if (plan.loop == LinePlan::side_by_side) {
      SideBySide<Rule, T>::reduce(rule, group, plan.run, own_team, declined);
    } else if (plan.loop == LinePlan::alone) {
      for (int i = 0; i < group.count; ++i) reduce_alone(i);
    } else if constexpr (kMayBeShort<Rule>) {
      reduce_short_lines(rule, group, declined);
    }
    for (int i = 0; i < declined.count; ++i) reduce_alone(declined.lines[i]);
  });
}

}  // namespace dotbench::detail::host
