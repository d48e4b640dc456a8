// The mistakes that a wrong result can be traced to. A new one is a function and a table entry.
#pragma once

#include <optional>
#include <vector>

#include "judge/diagnosis/comparison.hpp"

namespace dotbench::bench::diagnosis {

// The most chance of coincidence at which a mistake is still named. One that follows from the
// layout has a single outcome and is likely from the start; one that is searched for has many.
inline constexpr double kChanceForLayouts = 0.3;
inline constexpr double kChanceForSearches = 0.05;

struct Mistake {
  const char* name;
  double most_chance;
  std::optional<Fit> (*test)(const Comparison&);
  const char* advice;
  bool despite_rounding = false;  // It is named even if an order of addition gives the value.
};

std::vector<Mistake> layout_mistakes();  // For every operation.
std::vector<Mistake> index_mistakes();   // For iamax and iamin.
std::vector<Mistake> sum_mistakes();     // For the others, as are these two:
std::vector<Mistake> precision_mistakes();

// These two are also what makes a call leave its buffer.
extern const Mistake kLengthPastTheView;
extern const Mistake kWrongIndexBase;

}  // namespace dotbench::bench::diagnosis
