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

// Calls `use` with a function that adds one column of term k to a sum. Each kind of term gets its
// own copy of the caller's loop.
template <class T, class Use>
void with_adder(const RowTerms<T>& terms, const Use& use) {
  const Matrix<T> x = terms.x, y = terms.y;
  const Indices picks = terms.picks;
  const bool picks_y = terms.picks_y;
  if (!terms.has_y && !terms.has_picks()) {
    use([=](auto& sum, Index k, Index column) { sum.add(widen(*x.at(k, column)), One{}); });
  } else if (!terms.has_y) {
    use([=](auto& sum, Index k, Index column) { sum.add(widen(*x.at(picks[k], column)), One{}); });
  } else {
    use([=](auto& sum, Index k, Index column) {
      const Index row = picks.first != nullptr ? picks[k] : k;
      sum.add(widen(*x.at(row, column)), widen(*y.at(picks_y ? row : k, column)));
    });
  }
}

// Returns whether every column was settled.
template <class Sum, class Add, class Real>
bool add_segment(const Add& add, Index begin, Index end, Index width, Real* results) {
  if (width == 1) {
    // Several sums, so that an addition need not wait for the one before it.
    constexpr int kChains = 4;
    Sum sum{};
    Index k = begin;
    if (end - begin >= 4 * kChains) {
      Sum chains[kChains] = {};
      for (; k + kChains <= end; k += kChains) {
        for (int c = 0; c < kChains; ++c) add(chains[c], k + c, 0);
      }
      for (const Sum& chain : chains) sum.merge(chain);
    }
    for (; k < end; ++k) add(sum, k, 0);
    return round_or_decline(sum, *results);
  }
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
      with_adder(sums.terms, [&](const auto& add) {
        settled = host::with_widest_vectors([&] {
          bool all = true;
          for (Index j = first; j < last; ++j) {
            all &= add_segment<Sum>(add, segments.begins[j], segments.ends[j], width,
                                    results + j * width);
          }
          return all;
        });
      });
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
  // Without a way out, the loop over plain arrays becomes vector instructions.
  const bool all_below = host::with_widest_vectors([=] {
    unsigned outside = 0;
    for (Index k = begin; k < end; ++k) outside |= is_below(indices[k], limit) ? 0U : 1U;
    return outside == 0;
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
    RaggedFault fault{};
    if (find_fault(j, segments.begins[j], segments.ends[j], sums.terms.count, fault)) fault.raise();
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
  bool settled = true;
  with_adder(scatter.terms, [&](const auto& add) {
    settled = host::with_widest_vectors([=, sums = storage.data(), index = scatter.index] {
      if (width == 1) {
        for (Index k = 0; k < index.size; ++k) add(sums[index[k]], k, 0);
      } else {
        for (Index k = 0; k < index.size; ++k) {
          for (Index c = 0; c < width; ++c) add(sums[index[k] * width + c], k, c);
        }
      }
      bool all = true;
      for (Index i = 0; i < count; ++i) all &= round_or_decline(sums[i], results[i]);
      return all;
    });
  });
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
