#include "run/cpu_load.hpp"

#include <gtest/gtest.h>

namespace dotbench::bench {
namespace {

// Over ten seconds, in which we keep one processor busy.
bool is_busy(int processors, double others, int threads) {
  return was_busy({processors, 5, 100, 1}, {processors, 15, 110 + 10 * others, 11}, threads);
}

TEST(CpuLoad, OurOwnWorkIsNoLoad) { EXPECT_FALSE(is_busy(1, 0, 1)); }

TEST(CpuLoad, AnotherProgramCountsWhereOurThreadsNeedItsProcessor) {
  EXPECT_TRUE(is_busy(1, 0.5, 1));
  EXPECT_TRUE(is_busy(8, 1, 8));
  EXPECT_FALSE(is_busy(8, 1, 1));
}

TEST(CpuLoad, AMachineThatIsMostlyInUseIsBusyEvenForOneThread) { EXPECT_TRUE(is_busy(8, 5, 1)); }

TEST(CpuLoad, NothingIsSaidWithoutATimingOnTheCpu) { EXPECT_FALSE(is_busy(8, 7, 0)); }

TEST(CpuLoad, OneTickInAShortRunIsNoLoad) {
  EXPECT_FALSE(was_busy({1, 0, 0, 0}, {1, 0.005, 0.01, 0}, 1));
}

}  // namespace
}  // namespace dotbench::bench
