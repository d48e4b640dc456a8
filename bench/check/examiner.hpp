// Puts one variant through one check, in the process that holds the device.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "check/check.hpp"
#include "check/pooled_device.hpp"
#include "devices/stage.hpp"
#include "judge/reference.hpp"

namespace dotbench::bench {

struct ExamOptions {
  StageOptions stage;
  Depth depth = Depth::usual;
  std::optional<std::size_t> max_memory;
  double timeout_seconds = 20;  // For a short vector. A long one gets more.
  double budget_seconds = 1;    // Of the kernel's own time, for one length of a budgeted check.
};

// Says that the work at this length will end within so many seconds.
using Watch = std::function<void(Index length, double seconds)>;

class Examiner {
 public:
  Examiner(Device& device, const ExamOptions& options, Watch watch);

  // The first failure among the check's lengths, or else a summary of them all.
  Finding examine(const Variant& variant, const Check& check);

  // With `clean_result`, the result is zero before each call instead of garbage.
  Finding attempt(const Variant& variant, const Check& check, Index length,
                  bool clean_result = false);

 private:
  // The inputs on the device, which the next variant can use if it gets the same check.
  struct Staged {
    const Check* check;
    Index length;
    Problem problem;
    Stage stage;
    std::shared_ptr<const Reference> reference = nullptr;  // Set while it holds `problem`.
  };
  class Trial;

  Staged& stage(const Check& check, Index length, Problem problem, ResultOn result_on);

  Device& device_;
  PooledDevice pool_;
  ExamOptions options_;
  Watch watch_;
  References references_;
  std::unique_ptr<Staged> staged_;
};

}  // namespace dotbench::bench
