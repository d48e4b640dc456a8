#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "dotbench/cpu/threads.hpp"

namespace dotbench::detail::host {
namespace {

std::vector<int> visits(Index count, Team team) {
  std::vector<std::atomic<int>> seen(count);
  parallel_for(count, team, [&](Index i) { ++seen.at(i); });
  return {seen.begin(), seen.end()};
}

TEST(CpuThreads, VisitEachIndexOnce) {
  for (const Index count : {0, 1, 5, 49, 256, 10007}) {
    for (const Team team : {Team{}, Team{2, 1}, Team{2, 16}, Team{3, 2}, Team{7, 5}}) {
      EXPECT_THAT(visits(count, team), testing::Each(1))
          << count << " by " << team.threads << " in " << team.pieces;
    }
  }
}

#ifdef _OPENMP

TEST(CpuThreads, VisitEachIndexOnceWhereOpenMpGrantsFewer) {
  std::vector<int> seen;
#pragma omp parallel num_threads(2)
#pragma omp single
  seen = visits(1000, {5, 4});
  EXPECT_EQ(seen, std::vector<int>(1000, 1));
}

TEST(CpuThreads, FinishTheShareOfOneThatIsHeldUp) {
  if (omp_get_thread_limit() < 2 || omp_get_dynamic() != 0) GTEST_SKIP() << "needs two threads";
  constexpr int kCount = 8;
  for (const Index held : {0, kCount / 2}) {
    std::atomic<int> done{0};
    int done_meanwhile = 0;
    parallel_for(kCount, {2, kCount / 2}, [&](Index i) {
      if (i == held) {
        for (int polls = 0; done < kCount - 1 && polls < 30000; ++polls) {
          std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        done_meanwhile = done;
      }
      ++done;
    });
    EXPECT_EQ(done_meanwhile, kCount - 1) << held;
  }
}

TEST(CpuThreads, GetNoPieceTooSmallToRepayItsHandOver) {
  EXPECT_EQ(team_for(16, kLeastSharedBytes - 1).threads, 1);
  for (double bytes = kLeastSharedBytes; bytes < 1e13; bytes *= 1.37) {
    for (const int allowed : {1, 2, 16, 1000}) {
      const Team team = team_for(allowed, bytes);
      EXPECT_THAT(team.threads, testing::AllOf(testing::Ge(1), testing::Le(allowed)));
      EXPECT_GE(team.pieces, 1);
      if (team.pieces > 1 || team.threads > kFewestShares) {
        EXPECT_GE(bytes / team.threads / team.pieces, kLeastPieceBytes);
      }
    }
  }
}

#endif

}  // namespace
}  // namespace dotbench::detail::host
