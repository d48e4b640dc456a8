// Scatters and segmented sums on the CPU. One thread adds each output's terms, in their order, so
// the bits do not depend on the number of threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "dotbench/cpu/exact.hpp"
#include "dotbench/cpu/machine.hpp"
#include "dotbench/cpu/threads.hpp"
#include "dotbench/ragged/measured_sum.hpp"
#include "dotbench/ragged/operands.hpp"

namespace dotbench::detail::ragged {

// The plain sums. Floats are added in double, which costs a CPU nothing more.
template <class Real>
struct SumInDouble {
  double sum;

  void add(Real x, One /*y*/) { sum += x; }
  void add(Real x, Real y) { sum += static_cast<double>(x) * y; }
  void merge(const SumInDouble& other) { sum += other.sum; }
  bool round(Real& rounded) const {
    rounded = static_cast<Real>(sum);
    return true;
  }
};

// Calls `use` with a function that adds one column of term k to a sum.
template <class T, class Use>
void with_adder(const RowTerms<T>& terms, const Use& use) {
  const Matrix<T> x = terms.x, y = terms.y;
  const Indices picks = terms.picks;
  const bool picks_y = terms.picks_y;
  const auto row_of = [picks](Index k) { return picks.first != nullptr ? picks[k] : k; };
  if (!terms.has_y) {
    return use(
        [=](auto& sum, Index k, Index column) { sum.add(widen(*x.at(row_of(k), column)), One{}); });
  }
  use([=](auto& sum, Index k, Index column) {
    const Index row = row_of(k);
    sum.add(widen(*x.at(row, column)), widen(*y.at(picks_y ? row : k, column)));
  });
}

// Calls `use` with a function that reads the list. A dense one gets a quicker function, and so its
// own copy of the caller's loop. Returns false, with nothing done, for any other.
template <class Use>
bool with_dense_list(const Indices& list, const Use& use) {
  const auto with = [&](const auto* first) {
    use([first, base = list.base](Index i) { return less_base(first[i], base); });
  };
  if (list.stride != 1) return false;
  list.wide ? with(static_cast<const std::int64_t*>(list.first))
            : with(static_cast<const std::int32_t*>(list.first));
  return true;
}

// The same for the usual terms of width 1, which it adds without looking at any stride.
template <class T, class Use>
bool with_dense_adder(const RowTerms<T>& terms, const Use& use) {
  const T *const x = terms.x.first, *const y = terms.y.first;
  if (terms.width != 1 || terms.x.row_stride != 1) return false;
  if (!terms.has_picks() && !terms.has_y) {
    use([x](auto& sum, Index k, Index) { sum.add(widen(x[k]), One{}); });
    return true;
  }
  if (!terms.has_picks() || terms.picks_y || terms.y.row_stride != 1) return false;
  return with_dense_list(terms.picks, [&](const auto& picks) {
    use([=](auto& sum, Index k, Index) { sum.add(widen(x[picks(k)]), widen(y[k])); });
  });
}

template <class Sum, class Add, class Real>
bool add_numbers(const Add& add, Index begin, Index end, Real& result) {
  // Several sums, so that an addition need not wait for the one before it.
  constexpr int kChains = kIsMeasured<Sum> ? 1 : 4;
  Sum chains[kChains] = {};
  Index k = begin;
  for (; k + kChains <= end; k += kChains) {
    for (int c = 0; c < kChains; ++c) add(chains[c], k + c, 0);
  }
  for (; k < end; ++k) add(chains[0], k, 0);
  for (int c = 1; c < kChains; ++c) chains[0].merge(chains[c]);
  return round_or_decline(chains[0], result);
}

// Returns whether every column was settled.
template <class Sum, class Add, class Real>
bool add_segment(const Add& add, Index begin, Index end, Index width, Real* results) {
  if (width == 1) return add_numbers<Sum>(add, begin, end, *results);
  constexpr Index kColumns = 128;
  bool settled = true;
  for (Index first = 0; first < width; first += kColumns) {
    const Index columns = std::min(kColumns, width - first);
    Sum sums[kColumns];
    std::fill_n(sums, columns, Sum{});
    for (Index k = begin; k < end; ++k) {
      for (Index c = 0; c < columns; ++c) add(sums[c], k, first + c);
    }
    for (Index c = 0; c < columns; ++c) settled &= round_or_decline(sums[c], results[first + c]);
  }
  return settled;
}

template <class Real>
void decline_all(Real* first, Index count) {
  std::fill_n(first, count, from_bits<Real>(kDeclinedBits<Real>));
}

// Calls `work(first, last)` on runs of outputs that together are all of them.
template <class T, class Work>
void for_each_run(const SegmentSums<T>& sums, int threads, const Work& work) {
  constexpr Index kMostRuns = 4096;
  const Index outputs = sums.segments.size(), runs = std::min(outputs, kMostRuns);
  const double bytes = static_cast<double>(sums.terms.count + outputs) *
                       static_cast<double>(sums.terms.width) * sizeof(T);
  const host::Team team = host::team_for(threads, bytes);
  if (team.threads == 1) return work(0, outputs);
  const Index each = divide_up(outputs, larger<Index>(runs, 1));
  host::parallel_for(runs, team, [&](Index run) {
    work(std::min(run * each, outputs), std::min((run + 1) * each, outputs));
  });
}

// Returns whether every output was settled. The others hold the mark.
template <class Sum, class T>
bool add_segments(const SegmentSums<T>& sums, Result<T>* results, int threads) {
  const Index width = sums.terms.width;
  const Segments segments = sums.segments;
  std::atomic<bool> all_settled{true};
  for_each_run(sums, threads, [&](Index first, Index last) {
    bool settled =
        !kIsMeasured<Sum> || host::can_prove<Result<T>>();  // Each thread has its own state.
    if (!settled) {
      decline_all(results + first * width, (last - first) * width);
    } else {
      const auto add_each = [&](const auto& add_one) {
        settled = host::with_widest_vectors([=] {
          bool all = true;
          for (Index j = first; j < last; ++j)
            all &= add_one(segments.begins[j], segments.ends[j], j);
          return all;
        });
      };
      const auto numbers = [&](const auto& add) {
        add_each([=](Index begin, Index end, Index j) {
          return add_numbers<Sum>(add, begin, end, results[j]);
        });
      };
      const auto rows = [&](const auto& add) {
        add_each([=](Index begin, Index end, Index j) {
          return add_segment<Sum>(add, begin, end, width, results + j * width);
        });
      };
      if (!with_dense_adder(sums.terms, numbers)) with_adder(sums.terms, rows);
    }
    if (!settled) all_settled.store(false, std::memory_order_relaxed);
  });
  return all_settled.load();
}

template <class T>
void redo_declined(const SegmentSums<T>& sums, Result<T>* results, int threads) {
  const Index width = sums.terms.width;
  for_each_run(sums, threads, [&](Index first, Index last) {
    with_adder(sums.terms, [&](const auto& add) {
      for (Index j = first; j < last; ++j) {
        for (Index column = 0; column < width; ++column) {
          if (!is_declined(results[j * width + column])) continue;
          ExactSum<Result<T>> sum{};
          for (Index k = sums.segments.begins[j], end = sums.segments.ends[j]; k < end; ++k) {
            add(sum, k, column);
          }
          results[j * width + column] = FixedPoint<Result<T>>::round_in_place(sum.words);
        }
      }
    });
  });
}

inline void require_all_below(const Indices& indices, Index begin, Index end, Index limit,
                              RaggedFault::Kind kind) {
  // Without a way out, the loop over a dense list becomes vector instructions.
  bool all_below = false;
  with_dense_list(indices, [&](const auto& list) {
    all_below = host::with_widest_vectors([=] {
      std::uint64_t largest = 0;
      for (Index k = begin; k < end; ++k) largest = std::max<std::uint64_t>(largest, list(k));
      return largest < static_cast<std::uint64_t>(limit);
    });
  });
  for (Index k = begin; !all_below && k < end; ++k) {
    if (!is_below(indices[k], limit)) RaggedFault{kind, k}.raise();
  }
}

template <class T>
void add_checked_segments(const SegmentSums<T>& sums, bool exact, Result<T>* results, int threads) {
  using Real = Result<T>;
  if (!exact) {
    add_segments<SumInDouble<Real>>(sums, results, threads);
  } else if (!add_segments<MeasuredSum<Real>>(sums, results, threads)) {
    redo_declined(sums, results, threads);
  }
}

// A bad start or column throws before any result is written.
template <class T>
void run_on_host(const SegmentSums<T>& sums, bool exact, Result<T>* results, int threads) {
  const Segments& segments = sums.segments;
  if (segments.size() == 0) return;
  for (Index j = 0; j < segments.size(); ++j) {
    const Index begin = segments.begins[j], end = segments.ends[j], terms = sums.terms.count;
    if (!can_follow(begin, end, terms)) fault_of_segment(j, begin, end, terms).raise();
  }
  if (sums.terms.has_picks()) {
    require_all_below(sums.terms.picks, segments.begins[0], segments.ends[segments.size() - 1],
                      sums.terms.x.rows, RaggedFault::kColumn);
  }
  add_checked_segments(sums, exact, results, threads);
}

// A counting sort of the terms of the outputs that are `wanted`. The others get empty segments.
class HostGroups {
 public:
  template <class Wanted>
  HostGroups(const Indices& index, Index outputs, const Wanted& wanted) : starts_(outputs + 2) {
    for (Index k = 0; k < index.size; ++k) starts_[index[k] + 2] += wanted(index[k]) ? 1 : 0;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    order_.resize(starts_.back() + 1);  // Never empty, so that it has an address.
    for (Index k = 0; k < index.size; ++k) {
      if (wanted(index[k])) order_[starts_[index[k] + 1]++] = k;
    }
  }

  template <class T>
  SegmentSums<T> of(const Scatter<T>& scatter) const {
    const auto list = [&](const Index* first) {
      return Indices{first, scatter.outputs, 1, 0, true};
    };
    return grouped(scatter, {order_.data(), scatter.index.size, 1, 0, true},
                   {list(starts_.data()), list(starts_.data() + 1)});
  }

 private:
  std::vector<Index> starts_;
  std::vector<Index> order_;
};

// Keeps a sum for each result, and returns whether all were settled.
template <class Sum, class T>
bool add_in_place(const Scatter<T>& scatter, Result<T>* results) {
  const Index width = scatter.terms.width, count = scatter.outputs * width;
  if (kIsMeasured<Sum> && !host::can_prove<Result<T>>()) {
    decline_all(results, count);
    return false;
  }
  std::vector<Sum> storage(count);
  Sum* const sums = storage.data();
  const Indices index = scatter.index;
  const auto numbers = [&](const auto& output_of) {
    for (Index k = 0; k < index.size; ++k)
      sums[output_of(k)].add(widen(scatter.terms.x.first[k]), One{});
  };
  const bool dense = width == 1 && scatter.terms.x.row_stride == 1 && !scatter.terms.has_y;
  if (!dense || !with_dense_list(index, numbers)) {
    with_adder(scatter.terms, [&](const auto& add) {
      host::with_widest_vectors([=] {
        for (Index k = 0; k < index.size; ++k) {
          for (Index c = 0; c < width; ++c) add(sums[index[k] * width + c], k, c);
        }
      });
    });
  }
  bool settled = true;
  for (Index i = 0; i < count; ++i) settled &= round_or_decline(sums[i], results[i]);
  return settled;
}

// A bad index throws before any result is written.
template <class T>
void run_on_host(const Scatter<T>& scatter, bool exact, Result<T>* results, int threads) {
  using Real = Result<T>;
  constexpr Index kWidestInPlace =
      8;  // Wider rows repay a sort, after which threads can share them.
  const Index width = scatter.terms.width;
  require_all_below(scatter.index, 0, scatter.index.size, scatter.outputs, RaggedFault::kIndex);
  if (width > kWidestInPlace) {
    const HostGroups groups(scatter.index, scatter.outputs, [](Index) { return true; });
    add_checked_segments(groups.of(scatter), exact, results, threads);
  } else if (!exact) {
    add_in_place<SumInDouble<Real>>(scatter, results);
  } else if (!add_in_place<MeasuredSum<Real>>(scatter, results)) {
    const HostGroups groups(scatter.index, scatter.outputs, [=](Index j) {
      return std::any_of(results + j * width, results + (j + 1) * width, is_declined<Real>);
    });
    redo_declined(groups.of(scatter), results, threads);
  }
}

}  // namespace dotbench::detail::ragged
