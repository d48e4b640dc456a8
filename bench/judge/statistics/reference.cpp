// The right answer of a statistic: its exact sums, finished without rounding.
#include <algorithm>

#include "judge/pieces.hpp"
#include "judge/statistics/statistic.hpp"

namespace dotbench::bench {
namespace {

// Small integers add up exactly in a double, and several times as fast.
struct IntegerSum {
  double sum = 0;

  void add(double a, double b) { sum += a * b; }
  void merge(const IntegerSum& other) { sum += other.sum; }
};

Unrounded unrounded(const IntegerSum& sum) { return sum.sum; }
template <class Real>
Unrounded unrounded(const ExactSum<Real>& sum) {
  return Unrounded(sum);
}

template <class Sum>
class Totals {
 public:
  void add(const Statistic& statistic, double x, double y) {
    if (!std::isfinite(x) || !std::isfinite(y)) {
      special_ += statistic.special_term(x, y);
    } else if (x != 0 || y != 0) {
      for (const auto& [which, a, b] : statistic.products(1, {x, 0}, {y, 0})) {
        sums_[which].add(a, b);
        magnitudes_[which] += std::fabs(static_cast<Magnitude>(a) * b);
      }
    }
  }

  void merge(const Totals& other) {
    for (int which = 0; which < kMostSums; ++which) {
      sums_[which].merge(other.sums_[which]);
      magnitudes_[which] += other.magnitudes_[which];
    }
    special_ += other.special_;
  }

  void finish(const Statistic& statistic, Count count, Type type, Reference& reference,
              Index entry) const {
    ExactSums sums;
    SumSizes& sizes = reference.sums[entry];
    for (int which = 0; which < kMostSums; ++which) {
      sums[which] = unrounded(sums_[which]);
      sizes.value[which] = sums[which].rounded();
      sizes.magnitude[which] = magnitudes_[which];
    }
    const Ratio ratio = statistic.finished(sums, count);
    const bool is_special = special_ != 0;
    reference.exact[entry] =
        is_special ? special_ : ratio.rounded_once(natural_scalar(type) == Scalar::f32);
    reference.kahan[entry] = is_special ? special_ : ratio.estimate();
    reference.magnitude[entry] = *std::max_element(sizes.magnitude.begin(), sizes.magnitude.end());
  }

 private:
  using Magnitude = std::conditional_t<std::is_same_v<Sum, ExactSum<double>>, long double, double>;

  Sum sums_[kMostSums] = {};
  Magnitude magnitudes_[kMostSums] = {};
  double special_ = 0;
};

Reference with_room_for(Index entries) {
  Reference reference;
  reference.exact.resize(entries);
  reference.kahan.resize(entries);
  reference.magnitude.resize(entries);
  reference.sums.resize(entries);
  return reference;
}

template <class Sum>
Reference reference_in(const Statistic& statistic, const Problem& problem) {
  const Extent extent = extent_of(problem);
  const Count count = count_of(problem);
  const ElementReader x(problem, Side::x);
  const ElementReader y(problem, second_side(problem));
  Reference reference = with_room_for(extent.outputs);
  const auto add = [&](Index output, Index begin, Index end) {
    Totals<Sum> totals;
    for (Index k = begin; k < end; ++k) {
      const TermPositions at = statistic.term(problem, output, k);
      const double of_x = x[at.x].re;
      totals.add(statistic, of_x, statistic.reads_y ? y[at.y].re : of_x);
    }
    return totals;
  };
  add_in_pieces(extent, add, [&](Index output, const Totals<Sum>& totals) {
    totals.finish(statistic, count, problem.type, reference, output);
  });
  return reference;
}

}  // namespace

Reference Statistic::reference(const Problem& problem) const {
  const bool integers = problem.recipe.data == Data::balanced_integers;
  Reference reference = integers ? reference_in<IntegerSum>(*this, problem)
                        : natural_scalar(problem.type) == Scalar::f64
                            ? reference_in<ExactSum<double>>(*this, problem)
                            : reference_in<ExactSum<float>>(*this, problem);
  // How many times a small relative change of the elements shows in the results.
  constexpr long double kChange = 0x1p-100L;
  long double changes = 0;
  long double results = 0;
  for (std::size_t entry = 0; entry < reference.exact.size(); ++entry) {
    const long double value = reference.kahan[entry];
    changes += radius(reference.sums[entry], value, count_of(problem), {0, 0, 2 * kChange});
    results += std::fabs(value);
  }
  reference.condition = static_cast<double>(changes / kChange / results);
  return reference;
}

Reference Statistic::reference_of(const Values& x, const Values& y, Count count, Type type,
                                  Index entries) const {
  Totals<ExactSum<double>> totals;
  for (std::size_t i = 0; i < x.size(); ++i) totals.add(*this, x[i], y[i]);
  Reference one = with_room_for(1);
  totals.finish(*this, count, type, one, 0);
  one.exact.resize(entries, one.exact[0]);
  one.kahan.resize(entries, one.kahan[0]);
  one.magnitude.resize(entries, one.magnitude[0]);
  one.sums.resize(entries, one.sums[0]);
  return one;
}

}  // namespace dotbench::bench
