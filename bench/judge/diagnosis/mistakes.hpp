// The mistakes that a wrong result can be traced to. A new one is a function and a table entry,
// here or in the file of the one operation that can make it.
#pragma once

#include <optional>
#include <vector>

#include "judge/diagnosis/comparison.hpp"

namespace dotbench::bench::diagnosis {

// The most chance of coincidence at which a mistake is still named. One that has a single outcome,
// as a misread layout has, is likely from the start; one that is searched for has many.
inline constexpr double kChanceForOneOutcome = 0.1;
inline constexpr double kChanceForSearches = 0.02;
// Up to this, a fit is mentioned as one that may be chance.
inline constexpr double kChanceWorthAMention = 0.3;

struct Mistake {
  const char* name;
  double most_chance;
  std::optional<Fit> (*test)(const Comparison&);
  const char* advice;
  // Other mistakes include this one, so where it fits alone their fit shows nothing more.
  bool is_part_of_others = false;
  // Its test takes the terms of one sum apart, which a statistic does not have.
  bool needs_one_sum = false;

  Mistake tested_by(decltype(test) other) const { return {name, most_chance, other, advice}; }
};

inline Mistake of_one_sum(Mistake mistake) {
  mistake.needs_one_sum = true;
  return mistake;
}

std::vector<Mistake> layout_mistakes();  // For every operation.
std::vector<Mistake> term_mistakes();    // For sums, as are the rest.
std::vector<Mistake> race_mistakes();
std::vector<Mistake> precision_mistakes();
std::vector<Mistake> accumulator_mistakes();
std::vector<Mistake> range_mistakes();

// For a sum that leaves the range of the elements' type, although the result does not. `detail` has
// a place for the name of that type.
std::optional<Fit> fit_overflow(const Comparison& comparison, const char* detail);
std::optional<Fit> fit_underflow(const Comparison& comparison, const char* detail);

// These two are also what makes a call leave its buffer. An operation that can make one tests it.
extern const Mistake kLengthPastTheView;
extern const Mistake kWrongIndexBase;
// This one is named even if an order of addition gives the value.
extern const Mistake kSumStoppedGrowing;

struct OtherAnswer {
  std::string question;
  long double value;
};
// To the questions about that entry's elements of x alone.
std::vector<OtherAnswer> answers_about_x(const Problem& problem, Index entry);

// No mistake in the arithmetic: the detail is what was computed instead, such as "the mean of x".
std::optional<Fit> fit_another_question(const Comparison& comparison);

}  // namespace dotbench::bench::diagnosis
