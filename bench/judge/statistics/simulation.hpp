// What real programs get for a statistic. It has no one sum, so its factors are its elements, in
// double, and only a Formula gives them a meaning.
#pragma once

#include "judge/diagnosis/mistakes.hpp"
#include "judge/statistics/statistic.hpp"

namespace dotbench::bench {

// The arithmetic of a simulated program.
struct Simulator {
  diagnosis::SummationOrder order = diagnosis::pairwise_order();
  Type sums = Type::f64;
  Type steps = sums;  // The format of all else.

  double rounded(double value) const { return round_to(steps, value); }
  double dot(const Values& x, const Values& y) const { return dot_in_order(x, y, order, sums); }
  double sum(const Values& x) const { return dot(x, Values(x.size(), 1)); }
  // step(i) for each element, rounded.
  template <class Step>
  Values each(const Values& like, const Step& step) const {
    Values values(like.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = rounded(step(i));
    return values;
  }
};

class StatisticElements final : public diagnosis::Products {
 public:
  StatisticElements(const Statistic& statistic, const diagnosis::Computation& computation,
                    Index entry);

  const Values& x() const { return std::get<diagnosis::Factors<double>>(factors_).own_x; }
  const Values& y() const { return std::get<diagnosis::Factors<double>>(factors_).own_y; }

  diagnosis::Estimate estimate() const override { return estimate_of(x(), y()); }
  diagnosis::Estimate estimate(diagnosis::Narrowing narrows) const override;
  double exact() const override;
  double add_in_order(const diagnosis::SummationOrder& order) const override;
  double add_in_16_bits(const diagnosis::SummationOrder& order, Type format) const override;
  void measure(diagnosis::Spread& spread,
               const std::vector<diagnosis::SummationOrder>& orders) const override;

  const Count count;

 private:
  diagnosis::Estimate estimate_of(const Values& of_x, const Values& of_y) const;

  const Statistic& statistic_;
};

// What a program gets by that formula, from the elements of a statistic.
double simulate(const diagnosis::Products& elements, Formula formula, const Simulator& in);

// For a formula in which a statistic is the small difference of numbers as large as `cancelled`.
std::optional<diagnosis::Fit> fit_cancellation(const diagnosis::Comparison& comparison,
                                               Formula formula, Formula cancelled,
                                               const std::string& detail);

}  // namespace dotbench::bench
