// From the flags of `run` to its cases.
#pragma once

#include <optional>
#include <vector>

#include "inputs/input.hpp"
#include "inputs/suites.hpp"
#include "model/case.hpp"
#include "model/selection.hpp"

namespace dotbench::bench {

using ShapeLists = std::vector<std::vector<Shape>>;

struct CaseChoice {
  const Suite* suite = nullptr;  // Only if the user named one.
  Selection selection;
  Input input;
  ShapeLists shapes;  // Each --shape, which takes the place of the input's in a case of its own.
  std::vector<Index> batches;
  std::vector<double> conditions;
  std::vector<IndexOrder> index_orders;
  std::vector<TimingMode> timings;
  std::vector<Arrangement> lengths;
  bool with_y = false;
};

// Whether the flags describe cases of their own, in place of a suite's.
bool describes_own_cases(const CaseChoice& choice);

// Each value of a flag keeps the cases that have it. A value that none has is put into them all.
// Throws UsageError.
std::vector<Case> choose_cases(const CaseChoice& choice);

}  // namespace dotbench::bench
