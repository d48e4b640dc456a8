// The judge of an operation whose result is as large as its input. Such a result stays on the
// device that wrote it, and has no reference on the host but for `explain`.
#pragma once

#include "judge/diagnosis/diagnosis.hpp"
#include "judge/rows/row_bound.hpp"

namespace dotbench::bench {

struct ResultOnDevice {
  const Problem& problem;  // With the values that are loaded,
  const Edits& edits;      // and those that are written over them.
  const Call& call;
  const void* values;
  std::function<Values(Index first, Index count)> fetch;
  std::function<WorstRow(const RowResult&)> find_worst_row;
};

class LargeResults {
 public:
  virtual ~LargeResults() = default;

  // The verdict holds a few entries, and the likely cause of a failure.
  virtual Verdict judge_on_device(const ResultOnDevice& result, const ErrorModel& model,
                                  bool measures_errors) const = 0;
  virtual diagnosis::Diagnosis diagnose_large(const LoadedProblem& loaded, const Values& exact,
                                              const diagnosis::LongClaim& claim) const = 0;
};

}  // namespace dotbench::bench
