#include "engine/allowance.hpp"

#include <gtest/gtest.h>

#include "engine/job.hpp"

namespace dotbench::bench {
namespace {

// A bfloat16 RMS norm of this shape shows every term after 64 calls.
constexpr Index kTerms = Index{16} * 4099;

TEST(Allowance, ABusyMachineMakesTheCallsOfAnIdleOne) {
  EXPECT_TRUE(Allowance(kNarrowSeconds, kTerms, false).allows_another(63, 10 * kNarrowSeconds));
}

TEST(Allowance, FurtherCallsNeedTime) {
  const Allowance allowance(kNarrowSeconds, kTerms, false);
  EXPECT_TRUE(allowance.allows_another(1000, kNarrowSeconds / 2));
  EXPECT_FALSE(allowance.allows_another(1000, kNarrowSeconds));
}

TEST(Allowance, AVerySlowKernelIsStopped) {
  EXPECT_FALSE(Allowance(kNarrowSeconds, kTerms, false).allows_another(1, 60));
}

TEST(Allowance, NoTimeAllowsNoCall) { EXPECT_FALSE(Allowance(0, 1, true).allows_another(0, 0)); }

}  // namespace
}  // namespace dotbench::bench
