// What `check` and `explain` say of a statistic that is wrong.
#include <algorithm>

#include "judge/diagnosis/printed_inputs.hpp"
#include "judge/probes.hpp"
#include "judge/statistics/simulation.hpp"

namespace dotbench::bench {

using namespace diagnosis;  // NOLINT(google-build-using-namespace)

// The mistake of `explain` that gives every wrong result. One term has too many explanations.
std::string Statistic::cause_from_probes(const Problem& failed, const Probing& probe,
                                         const std::string& guess, bool /*on_gpu*/) const {
  std::vector<Mistake> suspects = mistakes();
  suspects.push_back(term_mistakes().front());
  std::vector<std::string> causes(suspects.size());
  std::vector<double> chances(suspects.size(), 1);  // Infinite once it has missed a result.
  bool all_nan = true;
  for (const LengthProbe& made : probe()) {
    if (!made.verdict.is_wrong_on_integers() || made.length < 2) continue;
    all_nan = all_nan && std::isnan(made.result());
    const RightAnswer answer(made.integers, made.verdict.exact);
    const Claim claim = {{made.result(), made.result()}};
    for (std::size_t m = 0; m < suspects.size(); ++m) {
      const auto fit = suspects[m].test({answer, claim});
      chances[m] = fit && std::isfinite(chances[m]) ? chances[m] * fit->chance : HUGE_VAL;
      if (fit && causes[m].empty()) causes[m] = fit->detail + ". " + suspects[m].advice;
    }
  }
  const auto best = std::min_element(chances.begin(), chances.end());
  // A 16-bit result gets other integers than these.
  const bool is_known = std::isfinite(*best) && size_of(failed.type) > 2;
  if (is_known && !causes[best - chances.begin()].empty()) return causes[best - chances.begin()];
  return all_nan ? "it reads past an end of x or y, where NaN lies, or divides zero by zero"
                 : guess + "terms are lost or counted twice, or the formula is wrong";
}

std::unique_ptr<const Products> Statistic::products_behind(const Computation& computation,
                                                           Index entry) const {
  return std::make_unique<StatisticElements>(*this, computation, entry);
}

std::vector<OtherAnswer> Statistic::other_answers(const RightAnswer& right, Index entry) const {
  std::vector<OtherAnswer> answers = answers_about_x(right.problem, entry);
  for (const OtherAnswer& own : own_answers(right.exact[entry], count_of(right.problem)))
    answers.push_back(own);
  return answers;
}

// Tries it on other inputs that print the same.
double Statistic::reach_of_lost_digits(const PrintedInputs& inputs, Index entry) const {
  constexpr int kTrials = 32;
  constexpr double kDeviations = 5;
  const StatisticElements elements(*this, Computation(inputs.answer.problem), entry);
  const Simulator in;
  Random random(1);
  const auto shaken = [&](Side side, const Values& values) {
    return in.each(values, [&](std::size_t i) {
      const double slack = inputs.largest(side, {values[i], 0}).re - std::fabs(values[i]);
      return values[i] + slack * (2 * random.significand(24) - 3);
    });
  };
  double squares = 0;
  const auto usual = static_cast<double>(elements.estimate().sum);
  for (int trial = 0; trial < kTrials; ++trial) {
    const Values x = shaken(Side::x, elements.x());
    const Values y = shaken(Side::y, elements.y());
    squares += std::pow(formula(x, y, elements.count, in) - usual, 2);
  }
  return std::isfinite(squares) ? kDeviations * std::sqrt(squares / kTrials) : 0;
}

std::string Statistic::advice_on_rounding(const Problem& /*problem*/, const Values& /*got*/) const {
  return std::string("dotbench's ") + name + " gives the same bits on every run.";
}

}  // namespace dotbench::bench
