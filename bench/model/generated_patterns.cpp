#include "model/generated_patterns.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "dotbench/core/layout.hpp"
#include "support/long_arrays.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kRandomRowLength = 64;
constexpr Index kPowerLawMeanLength = 16;
constexpr Index kLargestSide = Index{1} << 48;

// numerator * part / parts, without overflow.
Index share_of(Index numerator, Index part, Index parts) {
  return static_cast<Index>(__int128_t{numerator} * part / parts);
}

// The points of a grid, numbered line by line and plane by plane. The last plane may be partial.
class Stencil {
 public:
  Stencil(Arrangement matrix, Index points) : points_(points) {
    const bool is_flat = matrix == Arrangement::five_point;
    const auto size = static_cast<double>(points);
    width_ = std::max<Index>(std::llround(is_flat ? std::sqrt(size) : std::cbrt(size)), 1);
    height_ = is_flat ? 1 : width_;
    for (const Index z : {-1, 0, 1}) {
      for (const Index y : {-1, 0, 1}) {
        for (const Index x : {-1, 0, 1}) {
          if (!is_flat || (y == 0 && x * z == 0)) steps_.push_back({x, y, offset_of(x, y, z)});
        }
      }
    }
  }

  // The steps are symmetric, so each of the forward ones counts twice.
  Index entries() const {
    Index count = points_;
    for (std::size_t s = steps_.size() / 2 + 1; s < steps_.size(); ++s) {
      const Step& step = steps_[s];
      const Index end = std::max<Index>(points_ - step.offset, 0);
      const Index y = end / width_ % height_;
      const Index lines = end / (width_ * height_) * inside_below(height_, step.y, height_) +
                          inside_below(y, step.y, height_);
      count += 2 * lines * inside_below(width_, step.x, width_);
      if (is_inside(y + step.y, height_)) count += 2 * inside_below(end % width_, step.x, width_);
    }
    return count;
  }

  // In ascending order, with the point itself.
  template <class See>
  void for_each_neighbour(Index point, const See& see) const {
    const Index x = point % width_;
    const Index y = point / width_ % height_;
    for (const Step& step : steps_) {
      if (is_inside(x + step.x, width_) && is_inside(y + step.y, height_) &&
          is_inside(point + step.offset, points_)) {
        see(point + step.offset);
      }
    }
  }

 private:
  struct Step {
    Index x;
    Index y;
    Index offset;
  };

  Index offset_of(Index x, Index y, Index z) const { return x + width_ * (y + height_ * z); }
  static bool is_inside(Index at, Index size) { return at >= 0 && at < size; }
  // How many of the coordinates below `end` stay inside after the step.
  static Index inside_below(Index end, Index step, Index size) {
    return std::max<Index>(
        std::min(end, size - std::max<Index>(step, 0)) + std::min<Index>(step, 0), 0);
  }

  Index points_;
  Index width_;
  Index height_;
  std::vector<Step> steps_;
};

bool is_stencil(Arrangement matrix) {
  return matrix == Arrangement::five_point || matrix == Arrangement::twenty_seven_point;
}

// Output j gets a share of the rows in proportion to 1 / (j + shift).
void skew(std::vector<Index>& starts, Index rows, Index shift) {
  const auto outputs = static_cast<Index>(starts.size()) - 1;
  double total = 0;
  for (Index j = 0; j < outputs; ++j) total += 1 / static_cast<double>(j + shift);
  double so_far = 0;
  for (Index j = 0; j < outputs; ++j) {
    so_far += 1 / static_cast<double>(j + shift);
    starts[j + 1] = static_cast<Index>(so_far / total * static_cast<double>(rows));
  }
}

}  // namespace

PatternRecipe matrix_recipe(Arrangement matrix, Index side, std::uint64_t seed) {
  if (side > kLargestSide) throw LayoutError("the matrix has more than 2^48 rows");
  const Index row_length = matrix == Arrangement::random
                               ? std::min(side, kRandomRowLength)
                               : std::clamp<Index>(side / 4, 1, kPowerLawMeanLength);
  const Index entries = is_stencil(matrix) ? Stencil(matrix, side).entries() : side * row_length;
  return {matrix, entries, side, side, IndexOrder::ascending, seed};
}

std::vector<Index> generate_targets(const PatternRecipe& recipe) {
  const IndexGenerator generator{recipe.order, scramble(recipe.seed), recipe.rows, recipe.outputs};
  const bool in_runs = recipe.order == IndexOrder::ascending && recipe.outputs < recipe.rows;
  std::vector<Index> index = zeros<Index>(recipe.rows);
  for_each_entry(recipe.rows, [&](Index row) {
    index[row] = in_runs ? share_of(recipe.outputs, row, recipe.rows) : generator.value(row);
  });
  return index;
}

std::vector<Index> generate_starts(const PatternRecipe& recipe) {
  std::vector<Index> starts = zeros<Index>(recipe.outputs + 1);
  if (recipe.outputs == 0) return starts;
  if (is_stencil(recipe.arrangement)) {
    const Stencil stencil(recipe.arrangement, recipe.outputs);
    for_each_entry(recipe.outputs, [&](Index j) {
      stencil.for_each_neighbour(j, [&](Index /*column*/) { ++starts[j + 1]; });
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
  } else if (recipe.arrangement == Arrangement::skewed) {
    skew(starts, recipe.rows, 1);
  } else if (recipe.arrangement == Arrangement::power_law) {
    skew(starts, recipe.rows, recipe.rows / recipe.outputs);  // No row is then longer than y.
  } else {
    for_each_entry(recipe.outputs + 1,
                   [&](Index j) { starts[j] = share_of(recipe.rows, j, recipe.outputs); });
  }
  return starts;
}

std::vector<Index> generate_columns(const PatternRecipe& recipe, const std::vector<Index>& starts) {
  std::vector<Index> columns = zeros<Index>(recipe.rows);
  const Stencil stencil(recipe.arrangement, recipe.outputs);
  const std::uint64_t stream = ~scramble(recipe.seed);
  for_each_entry(recipe.outputs, [&](Index j) {
    Index next = starts[j];
    if (is_stencil(recipe.arrangement)) {
      return stencil.for_each_neighbour(j, [&](Index column) { columns[next++] = column; });
    }
    // One at random from each of as many equal parts as the row has entries.
    const Index length = starts[j + 1] - starts[j];
    for (Index k = 0, first = 0; k < length; ++k, ++next) {
      const Index end = share_of(recipe.columns, k + 1, length);
      columns[next] = first + static_cast<Index>(random_bits(stream, next) %
                                                 static_cast<std::uint64_t>(end - first));
      first = end;
    }
  });
  return columns;
}

}  // namespace dotbench::bench
