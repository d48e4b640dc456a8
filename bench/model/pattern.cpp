#include "model/pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "dotbench/core/layout.hpp"
#include "model/generated_patterns.hpp"
#include "support/host_limits.hpp"
#include "support/long_arrays.hpp"

namespace dotbench::bench {
namespace {

// Calls `see(row, output)` in the order of each output's rows. Every thread reads the whole index,
// and takes a range of outputs, which needs no atomics and keeps its writes close together. An
// index outside the outputs belongs to none.
template <class See>
void for_each_row(const std::vector<Index>& index, Index outputs, const See& see) {
  const auto rows = static_cast<Index>(index.size());
  const Index shares = rows < kLongArray || outputs < kLongArray / 64 ? 1 : default_threads();
#pragma omp parallel for schedule(static, 1) if (shares > 1)
  for (Index share = 0; share < shares; ++share) {
    const Index first = outputs * share / shares;
    const auto count = static_cast<std::uint64_t>(outputs * (share + 1) / shares - first);
    for (Index row = 0; row < rows; ++row) {
      if (static_cast<std::uint64_t>(index[row] - first) < count) see(row, index[row]);
    }
  }
}

void sort_rows(const std::vector<Index>& index, Index outputs, std::vector<Index>& starts,
               std::vector<Index>& sorted_rows) {
  // Two places up, so that each cursor ends as the start of the next output.
  starts = zeros<Index>(outputs + 2);
  for_each_row(index, outputs, [&](Index /*row*/, Index output) { ++starts[output + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  sorted_rows = zeros<Index>(starts.back());
  for_each_row(index, outputs,
               [&](Index row, Index output) { sorted_rows[starts[output + 1]++] = row; });
  starts.pop_back();
}

std::vector<Index> distinct_lengths(const std::vector<Index>& starts) {
  std::vector<bool> occurs(static_cast<std::size_t>(starts.back() - starts.front()) + 1);
  std::vector<Index> lengths;
  for (std::size_t j = 0; j + 1 < starts.size(); ++j) {
    const Index length = starts[j + 1] - starts[j];
    if (occurs[length]) continue;
    occurs[length] = true;
    lengths.push_back(length);
  }
  std::sort(lengths.begin(), lengths.end());
  return lengths;
}

void check_starts(const std::vector<Index>& starts, Index rows, int base) {
  if (starts.front() != base) {
    throw LayoutError(
        fmt::format("the first start is {}, and with base {} it must be that", starts[0], base));
  }
  if (const auto fall = std::is_sorted_until(starts.begin(), starts.end()); fall != starts.end()) {
    throw LayoutError(fmt::format("the starts must ascend, but entry {} is {}, after {}",
                                  fall - starts.begin() + 1, *fall, fall[-1]));
  }
  if (starts.back() - base == rows) return;
  throw LayoutError(fmt::format(
      "the last start is {}, and must be {}: it marks the end of the {} terms, so there is one "
      "more start than there are outputs",
      starts.back(), rows + base, rows));
}

}  // namespace

void Pattern::make_tables() const {
  const std::lock_guard<std::mutex> lock(making_);
  if (has_tables_) return;
  if (is_by_index()) {
    if (!is_stored()) tables_.index = generate_targets(recipe_);
    sort_rows(is_stored() ? recipe_.index : tables_.index, outputs(), tables_.starts,
              tables_.sorted_rows);
  } else if (is_stored()) {
    tables_.starts = recipe_.starts;
  } else {
    tables_.starts = generate_starts(recipe_);
    if (recipe_.columns > 0) tables_.index = generate_columns(recipe_, tables_.starts);
  }
  tables_.lengths = distinct_lengths(tables_.starts);
  has_tables_.store(true, std::memory_order_release);
}

Pattern::Place Pattern::place_of(Index row) const {
  const Tables& all = tables();
  if (!is_by_index()) {
    const auto start = std::upper_bound(all.starts.begin(), all.starts.end(), row) - 1;
    return {start - all.starts.begin(), row - *start};
  }
  const Index output = index()[row];
  const auto first = all.sorted_rows.begin() + all.starts[output];
  return {output, std::lower_bound(first, first + length_of(output), row) - first};
}

SharedPattern stored_pattern(PatternRecipe recipe, int base) {
  const bool by_index = recipe.starts.empty();
  if (!by_index) {
    check_starts(recipe.starts, recipe.rows, base);
    recipe.outputs = static_cast<Index>(recipe.starts.size()) - 1;
  }
  for (Index& start : recipe.starts) start -= base;
  const Index limit = by_index ? recipe.outputs : recipe.columns;
  for (Index& value : recipe.index) {
    if (value < base || value - base >= limit) {
      throw LayoutError(fmt::format("entry {} of the index is {}, outside the {} {} with base {}",
                                    &value - recipe.index.data() + 1, value, limit,
                                    by_index ? "outputs" : "elements of y", base));
    }
    value -= base;
  }
  return make_pattern(std::move(recipe));
}

}  // namespace dotbench::bench
