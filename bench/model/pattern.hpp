// Which rows of x go to which output, where the outputs differ in their number of terms: by an
// index, by ranges, or by ranges with a column of y for each row. A vector's rows are its elements.
// Everything here counts from 0, whatever base the kernel is given.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "model/recipe.hpp"

namespace dotbench::bench {

enum class Arrangement : std::uint8_t {
  stored,
  indexed,  // In an IndexOrder.
  // The lengths of ranges.
  equal,
  skewed,
  // Square matrices.
  five_point,
  twenty_seven_point,
  random,
  power_law,
};

// Plain data, which is cheap to make unless it is stored.
struct PatternRecipe {
  Arrangement arrangement = Arrangement::stored;
  Index rows = 0;  // Of x.
  Index outputs = 0;
  Index columns = 0;  // Of a matrix.
  IndexOrder order = IndexOrder::random;
  std::uint64_t seed = 0;
  // Of a stored one. Without starts the index names outputs, and with them columns.
  std::vector<Index> index = {};
  std::vector<Index> starts = {};
};

class Pattern {
 public:
  explicit Pattern(PatternRecipe recipe) : recipe_(std::move(recipe)) {}

  const PatternRecipe& recipe() const { return recipe_; }
  Index rows() const { return recipe_.rows; }
  Index outputs() const { return recipe_.outputs; }
  bool is_stored() const { return recipe_.arrangement == Arrangement::stored; }
  bool is_by_index() const {
    return recipe_.arrangement == Arrangement::indexed || (is_stored() && recipe_.starts.empty());
  }

  // The first call of any of the rest works the tables out, in linear time and memory.
  const std::vector<Index>& index() const { return is_stored() ? recipe_.index : tables().index; }
  // Where the rows of each output would start if they were sorted, and then their end.
  const std::vector<Index>& starts() const { return tables().starts; }
  // Each length once, ascending.
  const std::vector<Index>& lengths() const { return tables().lengths; }
  Index length_of(Index output) const { return starts()[output + 1] - starts()[output]; }

  // An output's rows come in the order of x.
  Index row_of(Index output, Index k) const {
    const Tables& all = tables();
    const Index place = all.starts[output] + k;
    return all.sorted_rows.empty() ? place : all.sorted_rows[place];
  }
  struct Place {
    Index output;
    Index k;
  };
  Place place_of(Index row) const;

 private:
  struct Tables {
    std::vector<Index> index;
    std::vector<Index> starts;
    std::vector<Index> sorted_rows;
    std::vector<Index> lengths;
  };

  const Tables& tables() const {
    if (!has_tables_.load(std::memory_order_acquire)) make_tables();
    return tables_;
  }
  void make_tables() const;

  PatternRecipe recipe_;
  mutable std::mutex making_;
  mutable std::atomic<bool> has_tables_{false};
  mutable Tables tables_;
};

using SharedPattern = std::shared_ptr<const Pattern>;

inline SharedPattern make_pattern(PatternRecipe recipe) {
  return std::make_shared<const Pattern>(std::move(recipe));
}

// From an index and starts that count from `base`. Throws LayoutError, which names the entry, if
// they do not describe exactly these rows, or leave the outputs or columns.
SharedPattern stored_pattern(PatternRecipe recipe, int base);

}  // namespace dotbench::bench
