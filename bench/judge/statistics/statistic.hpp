// An operation on real numbers whose result comes from several sums. Its file states their terms,
// and how they finish: as a value, as an interval, and as a program computes it.
#pragma once

#include <array>
#include <string>

#include "judge/judge.hpp"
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

struct Simulator;
using Formula = double (*)(const Values& x, const Values& y, Count, const Simulator&);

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
  virtual std::vector<diagnosis::OtherAnswer> own_answers(long double value, Count count) const = 0;

  // The rest follows from those.
  void check(const Problem& problem) const override;
  void widen_vector(Layout& x, Layout& y) const override;
  std::shared_ptr<const Finish> finish(Index length) const override;
  void add_checks(Battery& battery) const override;
  Bounds bounds(const Problem& problem, const ErrorModel& model) const override;
  std::optional<long double> bound(const Problem& problem, const ErrorModel& model,
                                   const SumSizes& sums, long double value,
                                   std::optional<long double> most_of_sums = {}) const;

  // In reference.cpp.
  Reference reference(const Problem& problem) const override;
  // Each entry has these terms, and zeros for the rest of its count.
  Reference reference_of(const Values& x, const Values& y, Count count, Type type,
                         Index entries = 1) const;

  // In tests.cpp.
  Recipe structure_recipe(const Problem& problem, const ErrorModel& model,
                          Index pass) const override;
  Verdict judge_integers(const Problem& integers, const Reference& reference,
                         const ErrorModel& model, Values value) const override;
  std::optional<Ones> ones(const Problem& problem, const ErrorModel& model) const override;
  Reference reference_of_ones(const Problem& problem, const Ones& ones) const override;
  Verdict test_precision(const Problem& problem, const ErrorModel& model, int probes,
                         const CallKernel& call) const override;

  // In changes.cpp.
  std::unique_ptr<Changes> changes(const ChangeBasis& basis) const override;

  // In diagnosis.cpp.
  std::string cause_from_probes(const Problem& failed, const Probing& probe,
                                const std::string& guess, bool on_gpu) const override;
  std::unique_ptr<const diagnosis::Products> products_behind(
      const diagnosis::Computation& computation, Index entry) const override;
  std::vector<diagnosis::OtherAnswer> other_answers(const diagnosis::RightAnswer& right,
                                                    Index entry) const override;
  double reach_of_lost_digits(const diagnosis::PrintedInputs& inputs, Index entry) const override;
  std::string advice_on_rounding(const Problem& problem, const Values& got) const override;
};

inline Count count_of(const Problem& problem) { return {extent_of(problem).length, problem.ddof}; }

}  // namespace dotbench::bench
