// How long a test may go on looking for a lost term. The clock alone would let a faulty kernel pass
// on a busy machine, so the calls that an idle one has time for are made even if they are late.
#pragma once

#include <algorithm>

#include "dotbench/core/portability.hpp"

namespace dotbench::bench {

class Allowance {
 public:
  // For calls of so many terms each.
  Allowance(double seconds, Index terms, bool on_gpu) : seconds_(seconds) {
    const double judged = seconds * (on_gpu ? kTermsPerSecondOnGpu : kTermsPerSecondOnCpu);
    sure_calls_ = static_cast<Index>(
        std::min(judged / static_cast<double>(std::max<Index>(terms, 1)), kMostSureCalls));
  }

  Index sure_calls() const { return sure_calls_; }

  bool allows_another(Index calls_made, double seconds_spent) const {
    return seconds_spent < (calls_made < sure_calls_ ? kMostDelay : 1) * seconds_;
  }

 private:
  static constexpr double kTermsPerSecondOnCpu = 0x1p24;
  static constexpr double kTermsPerSecondOnGpu = 0x1p29;
  static constexpr double kMostSureCalls = 256;
  static constexpr double kMostDelay = 16;  // Which limits what a very slow kernel costs.

  double seconds_;
  Index sure_calls_;
};

}  // namespace dotbench::bench
