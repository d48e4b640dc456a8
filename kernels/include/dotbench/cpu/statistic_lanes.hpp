// The vector loops of the statistics. A tile stays in the cache, so where one needs a second look,
// memory is still read once.
#pragma once

#include <optional>

#include "dotbench/core/statistics.hpp"
#include "dotbench/cpu/sums.hpp"

namespace dotbench::detail::host {

template <class Out, class T>
void add_tile(DotOf<Out, SumWithSpare<RealOf<Out>>>& total, const Tile<T>& tile) {
  using Real = RealOf<Out>;
  constexpr Real kDown = SumWithSpare<Real>::kDown;
  PlainDot<Out> plain{};
  add_summands<Summand::value>(plain, tile);
  for (int p = 0; p < kParts<Out>; ++p) {
    const Real sum = plain.parts[p].sum;
    ProvenValueSum reduced{sum * kDown, 0, 0};
    if (!is_finite(sum)) {
      reduced = {};
      const auto* numbers = reinterpret_cast<const NumberOf<T>*>(tile.x) + p;
      for (Index i = 0; i < tile.size; ++i)
        reduced.add(widened<Real>(numbers[kParts<T> * i]) * kDown, One{});
    }
    const double spare = reduced.high + (is_finite(reduced.high) ? reduced.low : 0);
    total.parts[p].merge({sum, static_cast<Real>(spare)});
  }
}

template <class Real, class T>
Moments<Real> moments_about(double centre, const T* x, Index size) {
  return with_widest_vectors([centre, x, size] {
    constexpr int kCount = Lanes<PlainSum<double>>::kCount;
    Lanes<PlainSum<double>> sums;
    Lanes<PlainSum<double>> squares;
    clear(sums);
    clear(squares);
    const auto add = [&](Index at, int lane) {
      const double deviation = widen(x[at + lane]) - centre;
      sums.fields[0][lane] += deviation;
      squares.fields[0][lane] = std::fma(deviation, deviation, squares.fields[0][lane]);
    };
    Index at = 0;
    for (; at + kCount <= size; at += kCount) for_lanes<kCount>([&](int lane) { add(at, lane); });
    for (int lane = 0; at + lane < size; ++lane) add(at, lane);
    fold<1, kCount>(sums);
    fold<1, kCount>(squares);
    return Moments<Real>{centre, sums.fields[0][0], squares.fields[0][0], size};
  });
}

template <class Out, class T>
void add_tile(DotOf<Out, Moments<Out>>& total, const Tile<T>& tile) {
  require_real<T>();
  Moments<Out> own = moments_about<Out>(widen(tile.x[0]), tile.x, tile.size);
  if constexpr (Format<Out>::kDouble) {
    // Only if the first element is far from the mean would the variance cancel.
    const double excess = own.sum / static_cast<double>(own.count) * own.sum;
    if (!is_finite(own.squares) || excess > 0.75 * own.squares) {
      own = moments_about<Out>(own.near_mean(own.sum, own.count), tile.x, tile.size);
    }
    for (Index i = 0; !is_finite(own.squares) && i < tile.size; ++i) {
      if (!is_finite(widen(tile.x[i]))) own.centre = widen(tile.x[i]);
    }
  }
  total.parts[0].merge(own);
}

template <class T, class Real>
void add_tile(DotOf<T, SquaredDifferences<Real>>& total, const Tile<T>& tile) {
  add_in_lanes(total, tile);
}

template <class T>
void add_tile(DotOf<T, CosineSums>& total, const Tile<T>& tile) {
  add_in_lanes(total, tile);
}

// Copies x to `scaled`, and returns the level of its scale.
inline int scale_by_largest(const double* x, Index size, double* scaled) {
  int level = 0;
  for (Index i = 0; i < size; ++i) level = larger(level, ScaledCosineSums::level_of(x[i]));
  for (Index i = 0; i < size; ++i) scaled[i] = x[i] * ScaledCosineSums::scale(level);
  return level;
}

// Most tiles need no scaling.
template <class T>
void add_tile(DotOf<T, ScaledCosineSums>& total, const Tile<T>& tile) {
  const auto sums_of = [](const T* x, const T* y, Index size) {
    DotOf<T, CosineSums> plain{};
    add_in_lanes(plain, Tile<T>{x, y, size, 0, false});
    return plain.parts[0];
  };
  const auto is_near_one = [](double squares) {
    return is_finite(squares) && squares > 0x1p-60 && squares < 0x1p200;
  };
  const CosineSums sums = sums_of(tile.x, tile.y, tile.size);
  const auto level_of = [&](double squares, const T* elements) -> std::optional<int> {
    if (is_near_one(squares)) return ScaledCosineSums::kUnscaled;
    return squares == 0 && are_zeros(elements, tile.size) ? std::optional(0) : std::nullopt;
  };
  const std::optional<int> of_x = level_of(sums.xx, tile.x);
  const std::optional<int> of_y = level_of(sums.yy, tile.y);
  if (of_x && of_y) return total.parts[0].merge({sums, *of_x, *of_y});
  alignas(64) T x[kTileSize<T>];
  alignas(64) T y[kTileSize<T>];
  for (Index at = 0; at < tile.size; at += kTileSize<T>) {
    const Index size = smaller(kTileSize<T>, tile.size - at);
    const int x_level = scale_by_largest(tile.x + at, size, x);
    const int y_level = scale_by_largest(tile.y + at, size, y);
    total.parts[0].merge({sums_of(x, y, size), x_level, y_level});
  }
}

// The deviations of a few elements from the first, or for doubles from a first pass's mean.
template <class Out>
struct VarianceRule : LineRule<Variance<Out>> {
  struct Part {
    double centre;
    double sum;
    double squares;
  };
  static constexpr int kPasses = Format<Out>::kDouble ? 2 : 1;
  Divisor by;

  static Part start(double first) { return {first, 0, 0}; }
  static Part again(const Part& part, Index count) {
    return start(part.centre + part.sum / static_cast<double>(count));
  }
  static void add(Part& part, double x, double /*y*/) {
    const double deviation = x - part.centre;
    part.sum += deviation;
    part.squares = std::fma(deviation, deviation, part.squares);
  }
  static Variance<Out> total_of(const Part& part, Index count) {
    return {{{part.centre, part.sum, part.squares, count}}};
  }
  // Only a closer look tells an overflow of doubles from an element that is not finite.
  bool finish(const Variance<Out>& total, Out& output) const {
    return quotient(total, by).finish(output) &&
           (kPasses == 1 || is_finite(total.parts[0].squares));
  }
};

// For doubles, which usually need no scaling.
struct UnscaledCosineSums {
  UnscaledSquares x;
  UnscaledSquares y;
  double xy;

  DOTBENCH_HOST_DEVICE void add(double of_x, double of_y) {
    x.add(of_x, of_x);
    y.add(of_y, of_y);
    xy = std::fma(of_x, of_y, xy);
  }
  DOTBENCH_HOST_DEVICE void merge(const UnscaledCosineSums& other) {
    x.merge(other.x);
    y.merge(other.y);
    xy += other.xy;
  }
  DOTBENCH_HOST_DEVICE bool round(double& cosine) const {
    return CosineSums{x.squares(), y.squares(), xy}.round(cosine) && x.is_sound() && y.is_sound();
  }
};

template <class Real>
using CosineRule = PairRule<
    DotOf<Real, std::conditional_t<Format<Real>::kDouble, UnscaledCosineSums, CosineSums>>>;

}  // namespace dotbench::detail::host
