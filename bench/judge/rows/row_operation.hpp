// An operation that reduces each row of x and then rescales it, so that it gives a row for each.
#pragma once

#include "judge/judged_operation.hpp"
#include "judge/large_results.hpp"
#include "judge/rows/row_mistakes.hpp"

namespace dotbench::bench {

class RowOperation : public JudgedOperation, LargeResults {
 public:
  RowOperation();

  // What its own file states.
  virtual RowFormula formula(const Problem& problem) const = 0;
  // The levels of its marks. Beside the usual mark, a slight one's term is `slight_share` of that.
  virtual RowMarks marks(const Problem& problem, const ErrorModel& model,
                         double slight_share) const = 0;
  // For rows of that length. They are tried before those that any sum can have.
  virtual std::vector<RowMistake> row_mistakes(Index length) const = 0;

  // What a kernel is held to. Its `result` may be the inputs' type.
  RowPrecision precision(const Problem& problem, const ErrorModel& model) const;

  void check(const Problem& problem) const override;
  Shape usual_shape(const Case& c, Side side) const override;
  bool adapt(Case& c) const override;
  void widen_vector(Layout& x, Layout& y) const override;
  Extent extent(const Problem& problem) const override;
  TermPositions term(const Problem& problem, Index row, Index k) const override;
  TermProducts products(int parts, Complex<double> x, Complex<double> y) const override;

  // Only `exact`. A device judges its own result, and needs none of this.
  Reference reference(const Problem& problem) const override;
  Recipe structure_recipe(const Problem& problem, const ErrorModel& model,
                          Index pass) const override;
  Passes passes(const Problem& problem, const ErrorModel& model,
                const PassRequest& request) const override;
  // Its marks show a lost bit.
  Verdict test_precision(const Problem&, const ErrorModel&, int, const CallKernel&) const override {
    return {};
  }
  std::unique_ptr<Changes> changes(const ChangeBasis& basis) const override;
  void add_checks(Battery& battery) const override;
  std::vector<SpecialInput> special_inputs(Type type) const override;

  // In row_verdict.cpp and row_diagnosis.cpp.
  Verdict judge_on_device(const ResultOnDevice& on_device, const ErrorModel& model,
                          bool measures_errors) const override;
  diagnosis::Diagnosis diagnose_large(const LoadedProblem& loaded, const Values& exact,
                                      const diagnosis::LongClaim& claim) const override;
};

// One row of an operand. Empty for a y that the operation does not read.
Values row_of(const Problem& problem, Side side, Index row);

}  // namespace dotbench::bench
