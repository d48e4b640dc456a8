// Reduces many lines at once, each in a lane of its own. That reads the columns of a row-major
// matrix in the order of memory, and spares a line of a few terms any cost of its own.
//
// A row here is one term of each line. Rows are added in bands and the bands in chunks, which keeps
// the chains of additions short and lets threads share long lines. The layout alone decides the
// cuts, so the bits are the same for any number of threads.
#pragma once

#include <memory>
#include <type_traits>

#include "dotbench/cpu/line_group.hpp"
#include "dotbench/cpu/line_rules.hpp"

namespace dotbench::detail::host {

inline constexpr Index kBandRows = 64;
// Fewer lines than this take several lanes each, if their rows follow each other in memory.
inline constexpr int kFewestLanes = 128;

inline constexpr Index kFewestBands = 4;  // In a chunk.
inline constexpr Index kMostChunks = Index{kFewestShares} * kMostPiecesPerShare;

constexpr Index chunk_rows(Index rows) {
  return kBandRows * larger(kFewestBands, divide_up(rows, kBandRows * kMostChunks));
}

// The longest chain of roundings: along a band, a chunk and the chunks, and through a line's lanes.
constexpr Index side_by_side_depth(Index terms) {
  constexpr Index kFoldLevels = 10;
  const Index chunks = smaller(divide_up(terms, kFewestBands * kBandRows), kMostChunks);
  return kBandRows + chunk_rows(terms) / kBandRows + chunks + kFoldLevels;
}

template <class Rule, class T>
class SideBySide {
  using Element = Result<T>;
  using Part = typename Rule::Part;
  using Total = typename Rule::Total;
  using Group = LineGroup<T, typename Rule::Output>;

  using Reader = ReaderOf<Rule, T>;
  // So many rows share one load and store of each part.
  static constexpr int kRowsAtOnce = 4;
  static constexpr int kMostTotalBytes = 12288;

 public:
  static constexpr int kMostLines =
      smaller<int>(Reader::kMostElements / kRowsAtOnce, kMostTotalBytes / sizeof(Total) / 64 * 64);

  // Each line takes `run` lanes: 1, or one for each term along its last dimension.
  [[gnu::noinline]] static void reduce(const Rule& rule, const Group& group, int run, Team team,
                                       DeclinedLines& declined) {
    Totals totals;
    run > 1 ? add_in_runs(totals, group, run, team) : add_in_shared_lanes(totals, group, team);
    if (!totals.is_sound) return declined.add_all(group.count);
    const auto all_settled = [rule, &totals, results = group.results, step = group.result_step,
                              count = group.count] {
      int settled = 1;
      for (int line = 0; line < count; ++line)
        settled &= finish_lane(rule, totals.lanes.get(line), results[line * step]) ? 1 : 0;
      return settled != 0;
    };
    if (with_vectors(all_settled)) return;
    for (int line = 0; line < group.count; ++line) {
      if (!rule.finish(totals.lanes.get(line), group.results[line * group.result_step]))
        declined.add(line);
    }
  }

 private:
  struct Totals {
    alignas(64) Lanes<Total, kMostLines> lanes;
    bool is_sound;  // If not, a thread could not take part, and the lanes hold nothing.
  };
  using Parts = Lanes<Part, kMostLines>;

  // Merges `count` lanes of `other`, from `first` on, into those of `totals` from `to` on.
  static void merge(Totals& totals, int to, const Totals& other, int first, int count) {
    totals.is_sound = totals.is_sound && other.is_sound;
    if (!totals.is_sound) return;
    with_vectors([&totals, to, &other, first, count] {
      for_lanes(count, [&](int lane) {
        Total total = totals.lanes.get(to + lane);
        total.merge(other.lanes.get(first + lane));
        totals.lanes.set(to + lane, total);
      });
    });
  }

  // For lines whose runs alternate in memory, as the channels of a batch of images do.
  static void add_in_runs(Totals& totals, const Group& group, int run, Team team) {
    Group wide = group;
    wide.count *= run;
    for (GroupOperand<T>* of : {&wide.x, &wide.y})
      of->line_step = of->line.strides[--of->line.rank];
    add_chunks(totals, wide, team);
    for (int line = 0; line < group.count && totals.is_sound; ++line) {
      const int first = line * run;
      for (int left = run; left > 1; left -= left / 2)
        merge(totals, first, totals, first + left - left / 2, left / 2);
      totals.lanes.set(line, totals.lanes.get(first));
    }
  }

  // Takes several rows of a narrow matrix as one.
  static void add_in_shared_lanes(Totals& totals, const Group& group, Team team) {
    const Index length = group.x.line.size();
    const auto is_one_run = [&](const GroupOperand<T>& of) {
      return of.line.rank == 1 && of.line.strides[0] == group.count * of.line_step;
    };
    int shares = 1;
    if (is_one_run(group.x) && is_one_run(group.y)) {
      while (shares * group.count < smaller(kFewestLanes, kMostLines / 2) && 8 * shares <= length)
        shares *= 2;
    }
    if (shares == 1) return add_chunks(totals, group, team);

    Group wide = group;
    const Index rows = length / shares;
    wide.count *= shares;
    for (GroupOperand<T>* of : {&wide.x, &wide.y})
      of->line = {1, {rows}, {of->line.strides[0] * shares}};
    add_chunks(totals, wide, team);
    wide.count = static_cast<int>(length % shares) * group.count;
    wide.x.line.shape[0] = wide.y.line.shape[0] = rows + 1;
    if (wide.count > 0) add_bands(totals, wide, rows, rows + 1, false);
    for (int half = shares / 2 * group.count; half >= group.count; half /= 2)
      merge(totals, 0, totals, half, half);
  }

  // Inlined at one call and not at another, it would take its stack twice.
  [[gnu::noinline]] static void add_chunks(Totals& totals, const Group& group, Team team) {
    const Index rows = group.x.line.size();
    const Index step = chunk_rows(rows);
    if (rows <= step) return add_bands(totals, group, 0, rows, true);
    const Index chunks = divide_up(rows, step);
    const auto add = [&group, rows, step](Totals& to, Index chunk) {
      add_bands(to, group, chunk * step, smaller((chunk + 1) * step, rows), true);
    };
    if (team.threads == 1) {
      Totals next;
      add(totals, 0);
      for (Index chunk = 1; chunk < chunks; ++chunk) {
        add(next, chunk);
        merge(totals, 0, next, 0, group.count);
      }
      return;
    }
    // Not a vector, which would clear them all.
    const std::unique_ptr<Totals[]> later(new Totals[chunks - 1]);
    parallel_for(chunks, team, [add, first = &totals, to = later.get()](Index chunk) {
      add(chunk == 0 ? *first : to[chunk - 1], chunk);
    });
    for (Index chunk = 1; chunk < chunks; ++chunk)
      merge(totals, 0, later[chunk - 1], 0, group.count);
  }

  [[gnu::noinline]] static void add_bands(Totals& totals, const Group& group, Index begin,
                                          Index end, bool afresh) {
    totals.is_sound = (afresh || totals.is_sound) && suits_this_thread<Rule>();
    if (!totals.is_sound) return;
    const int width = group.count;
    alignas(64) Parts parts;
    for (Index band = begin; band < end; band += kBandRows, afresh = false) {
      const Index count = smaller(kBandRows, end - band);
      add_band(parts, group, band, band + count, true);
      if constexpr (Rule::kPasses == 2) {
        with_vectors([&parts, width, count] {
          for_lanes(width, [&](int lane) { parts.set(lane, Rule::again(parts.get(lane), count)); });
        });
        add_band(parts, group, band, band + count, false);
      }
      with_vectors([&totals, &parts, width, count, afresh] {
        const auto total_in = [&](int lane) { return Rule::total_of(parts.get(lane), count); };
        if (afresh) return for_lanes(width, [&](int l) { totals.lanes.set(l, total_in(l)); });
        for_lanes(width, [&](int lane) {
          Total total = totals.lanes.get(lane);
          total.merge(total_in(lane));
          totals.lanes.set(lane, total);
        });
      });
    }
  }

  static void add_band(Parts& parts, const Group& group, Index begin, Index end, bool afresh) {
    Reader readers[Rule::kReadsY ? 2 : 1];
    const int last = group.x.line.rank - 1;
    const Index run = group.x.line.shape[last];
    const int width = group.count;
    const Index most = Reader::kMostElements / width / kRowsAtOnce * kRowsAtOnce;
    for (Index at = begin, rows = 0; at < end; at += rows, afresh = false) {
      rows = smaller(smaller(most, end - at), run - (last == 0 ? at : at % run));
      const auto read = [&](Reader& reader, const GroupOperand<T>& from) {
        return reader.read(from.first + from.line.offset_of(at), rows, from.line.strides[last],
                           width, from.line_step);
      };
      const DenseRows<Element> x = read(readers[0], group.x);
      const DenseRows<Element> y = Rule::kReadsY ? read(readers[Rule::kReadsY], group.y) : x;
      const auto add_all = [&parts, x, y, rows, width, afresh] {
        if (afresh) for_lanes(width, [&](int lane) { parts.set(lane, Rule::start(x[0][lane])); });
        Index row = 0;
        for (; row + kRowsAtOnce <= rows; row += kRowsAtOnce)
          add_rows<kRowsAtOnce>(parts, {x[row], x.step}, {y[row], y.step}, width);
        for (; row < rows; ++row) add_rows<1>(parts, {x[row], 0}, {y[row], 0}, width);
      };
      // Exact sums wait for their arithmetic, and the others for memory.
      if constexpr (Rule::kIsExact && std::is_floating_point_v<T>) {
        with_widest_vectors(add_all);
      } else {
        with_vectors(add_all);
      }
    }
  }

  template <int kRows>
  [[gnu::always_inline]] static void add_rows(Parts& parts, DenseRows<Element> x,
                                              DenseRows<Element> y, int width) {
    for_lanes(width, [&](int lane) {
      Part part = parts.get(lane);
      const auto add = [&](int row) { Rule::add(part, x[row][lane], y[row][lane]); };
      add(0);
      if constexpr (kRows == kRowsAtOnce) add(1), add(2), add(3);
      parts.set(lane, part);
    });
  }
};

}  // namespace dotbench::detail::host
