// An operation on real numbers whose result comes from several sums. Its file states their terms,
// and how they finish: as a value, as an interval, and as a program computes it.
#pragma once

#include <array>
#include <string>

#include "judge/changes.hpp"
#include "judge/precision.hpp"
#include "judge/statistics/unrounded.hpp"

namespace dotbench::bench {

// The `part` of each of products() says which sum it goes to.
using ExactSums = std::array<Unrounded, kMostSums>;

// What a result divides by.
struct Count {
  Index terms = 0;
  Index ddof = 0;
};

// The relative errors that a kernel may have.
struct Roundings {
  long double of_sums = 0;
  long double of_steps = 0;  // Those between its sums and after them, all together.
  long double of_inputs = 0;
  bool is_textbook = false;  // It may follow any sound textbook method, and has their weaknesses.
};

// The arithmetic of a simulated program.
struct Simulator {
  Type format;  // Of each step.
  std::function<double(const Values&, const Values&)> dot;

  double rounded(double value) const { return round_to(format, value); }
  double sum(const Values& x) const { return dot(x, Values(x.size(), 1)); }
  // step(i) for each element, rounded.
  template <class Step>
  Values each(const Values& like, const Step& step) const {
    Values values(like.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = rounded(step(i));
    return values;
  }
};

using Formula = double (*)(const Values& x, const Values& y, Count, const Simulator&);

struct OtherAnswer {
  std::string question;
  long double value;
};

class Statistic : public JudgedOperation {
 public:
  Statistic();

  // The value.
  virtual Ratio finished(const ExactSums& sums, Count count) const = 0;
  // Where an element is not finite, the result is the sum of these over such terms.
  virtual double special_term(double /*x*/, double /*y*/) const { return kNotMeasured; }
  // The interval: how far those roundings can move a result of `value`.
  virtual long double radius(const SumSizes& sums, long double value, Count count,
                             const Roundings& roundings) const = 0;
  // Whether a kernel is held to that, if its numbers end at `greatest`.
  virtual bool is_in_range(const SumSizes& sums, long double greatest, bool is_textbook) const;
  // Less than half of what one lost term moves a result by, on small integers.
  virtual long double slack_on_integers(const SumSizes& sums, Count count) const = 0;

  // For `explain`: the usual sound way, and the questions that are mistaken for this one.
  Formula formula = nullptr;
  virtual std::vector<OtherAnswer> other_answers(long double value, Count count) const = 0;
  virtual std::string advice_on_rounding(const Values& got) const;

  // The rest follows from those.
  void check(const Problem& problem) const override;
  void widen_vector(Layout& x, Layout& y) const override;
  std::shared_ptr<const Finish> finish(Index length) const override;
  void add_checks(Battery& battery) const override;
  const Statistic* as_statistic() const override { return this; }

  // In reference.cpp.
  Reference reference(const Problem& problem) const override;
  // Each entry has these terms, and zeros for the rest of its count.
  Reference reference_of(const Values& x, const Values& y, Count count, Type type,
                         Index entries = 1) const;

  // In statistic.cpp.
  std::optional<long double> bound(const Problem& problem, const ErrorModel& model,
                                   const SumSizes& sums, long double value,
                                   std::optional<long double> most_of_sums = {}) const;

  // In tests.cpp. So many terms of 1 can be told apart in the result of any honest kernel.
  static Index few_terms(const ErrorModel& model);
  Recipe structure_recipe(const Problem& problem, const ErrorModel& model,
                          Index pass) const override;
  Index covering_passes(const Problem& problem, const ErrorModel& model) const override;
  bool shows_every_term(const Problem& integers, const Reference& reference,
                        const ErrorModel& model, Index entry, double value) const;
  Verdict test_precision(const Problem& problem, const ErrorModel& model, int probes,
                         const CallOnZeros& call) const;
  // No edits where the formats have no room for large terms, or other results share the elements.
  Change large_terms(const Problem& problem, const Reference& reference, const ErrorModel& model,
                     Random& random) const;
};

// Null for any other operation.
inline const Statistic* statistic_of(const Problem& problem) {
  return judged(problem.op).as_statistic();
}

// Whether two terms of one result may read the same element.
bool repeats_within_a_sum(const Problem& problem);

inline Count count_of(const Problem& problem) { return {extent_of(problem).length, problem.ddof}; }

}  // namespace dotbench::bench
