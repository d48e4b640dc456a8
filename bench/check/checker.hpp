// Turns a check into jobs, and their outcomes into a finding.
#pragma once

#include "check/check.hpp"
#include "engine/job.hpp"

namespace dotbench::bench {

struct CheckOptions {
  Selection selection;
  Depth depth = Depth::usual;
  // Of the kernel's own time, for one length of a budgeted check.
  std::optional<double> budget_seconds = std::nullopt;
};

class Checker {
 public:
  Checker(RunJob run_job, CheckOptions options)
      : run_job_(std::move(run_job)), options_(std::move(options)) {}

  // Gives each row the first failure among its check's lengths, and calls `on_failure` at once, or
  // else gives it a summary of them all. The rows have one check. All take one length before any
  // takes the next, so that they share its buffers and its reference.
  void check(const std::vector<CheckRow*>& rows, const std::function<void(CheckRow&)>& on_failure);

  // With `clears_result`, the result is zero before each call instead of garbage.
  Finding attempt(const Variant& variant, const Check& check, Index length,
                  bool clears_result = false);

  // The same, on a problem that `change` has altered.
  Finding attempt_changed(const Variant& variant, Check check, Index length,
                          const std::function<void(Problem&)>& change);

  // To be asked straight after the failure, while the kernel is still in the same state.
  std::optional<Verdict> shortcut_behind(const CheckRow& failure);

 private:
  // Whether to go on to the next length.
  bool add_length(CheckRow& row, Index length);
  Refusal out_of_scope(const Variant& variant, const Check& check, Index length) const;
  Finding compare_batches(const Job& whole);
  // Throws UsageError or LayoutError if the check has no problem of this length.
  Job job_for(const Variant& variant, const Check& check, Index length);
  std::vector<Test> tests_of(const Check& check, const Variant& variant, Index length,
                             bool clears_result) const;

  RunJob run_job_;
  CheckOptions options_;
  // The last problem, whose buffers the next variant can use if it gets the same.
  std::pair<const Check*, Index> problem_key_;
  std::shared_ptr<const Problem> problem_;
};

}  // namespace dotbench::bench
