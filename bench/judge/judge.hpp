// The two tests of a result. Structure: on small integers every order of addition is exact, so any
// difference is a bug. Rounding: on the real data the error keeps to the variant's own bound.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "devices/stage.hpp"
#include "judge/reference.hpp"
#include "judge/values.hpp"

namespace dotbench::bench {

inline constexpr double kNotMeasured = std::numeric_limits<double>::quiet_NaN();

// Those of the worst entry. NaN where there is no such number.
struct Errors {
  double ulps = kNotMeasured;  // This and `relative` are against Reference::exact.
  double relative = kNotMeasured;
  double kahan_relative = kNotMeasured;
  double bound = kNotMeasured;
  double relative_bound = kNotMeasured;
};

struct Verdict {
  bool passed = true;
  // Why it failed. After a pass, why the real values could not be judged, if they could not.
  std::string reason;
  Values value;
  Values exact;
  Index entry = 0;  // The first that failed, or the worst.
  Errors errors;
  bool structure_only = false;  // The bound exceeds the result, or there is none.
  std::string path;             // What Kernel::inspect said.
};

// The rounding test of a value that is already at hand.
Verdict judge_value(const Problem& problem, const Reference& reference, const Promise& promise,
                    Values value);

// Calls the kernel once on what the stage holds, which must be `problem`, and judges the result.
Verdict judge_rounding(Stage& stage, const Kernel& kernel, const Problem& problem,
                       const Reference& reference);

// How many passes make every position count at least once. It is 1 unless the sum is so long, for
// the promised formats, that the data must be sparse.
Index covering_passes(const Problem& problem, const Promise& promise);

// The problem's shapes, strides and indices with the small integers of one pass.
Problem structure_problem(const Problem& problem, const Promise& promise, Index pass);

// Calls the kernel twice on what the stage holds, which must be `integers`, a structure_problem.
Verdict judge_structure_pass(Stage& stage, const Kernel& kernel, const Problem& integers,
                             const Reference& reference);

// The whole structure test of one kernel, in at most `most_passes`. It leaves integers on the
// stage.
Verdict judge_structure(Stage& stage, const Kernel& kernel, const Problem& problem,
                        Index most_passes, References& references);

}  // namespace dotbench::bench
