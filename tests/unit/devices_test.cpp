#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/file.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <future>

#include "devices/gpu_monitor.hpp"
#include "devices/gpu_turn.hpp"
#include "support/host_limits.hpp"

namespace dotbench::bench {
namespace {

namespace fs = std::filesystem;

class FakeRoot : public testing::Test {
 protected:
  ~FakeRoot() override { fs::remove_all(root_); }

  void put(const fs::path& file, const char* text) const {
    fs::create_directories((root_ / file).parent_path());
    std::ofstream(root_ / file) << text;
  }

  fs::path root_ = fs::path(testing::TempDir()) / ("dotbench-root-" + std::to_string(getpid()));
};

TEST_F(FakeRoot, TheTightestCgroupAboveTheProcessLimitsIt) {
  put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  EXPECT_EQ(free_bytes_under(root_), 8000 * 1024);
  EXPECT_EQ(processor_quota_under(root_), HUGE_VAL);
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  put("sys/fs/cgroup/job/memory.current", "3000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 2000\ninactive_file 1000\n");
  put("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(free_bytes_under(root_), 3000);
  EXPECT_EQ(processor_quota_under(root_), 2.5);
}

TEST_F(FakeRoot, ReadsTheFirstVersionOfCgroupsToo) {
  put("proc/self/cgroup", "4:memory:/box\n3:cpu,cpuacct:/box\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
  put("sys/fs/cgroup/cpu/box/cpu.cfs_quota_us", "400000\n");
  put("sys/fs/cgroup/cpu/box/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(free_bytes_under(root_), 4000);
  EXPECT_EQ(processor_quota_under(root_), 4);
}

TEST_F(FakeRoot, AWorkerWaitsForItsTurnOnTheGpu) {
  put("gpu.lock", "");
  const std::string lock = root_ / "gpu.lock";
  const int other_run = open(lock.c_str(), O_RDONLY);
  ASSERT_EQ(flock(other_run, LOCK_EX), 0);
  const std::future<void> turn = std::async(std::launch::async, wait_for_turn, lock);
  EXPECT_EQ(turn.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
  close(other_run);
  EXPECT_EQ(turn.wait_for(std::chrono::seconds(60)), std::future_status::ready);
}

TEST_F(FakeRoot, TheMonitorReadsWhatTheDriverSaysAndLeavesOutWhatItDoesNotKnow) {
  const auto state_given = [&](const std::string& gpu, const std::string& processes) {
    put("nvidia-smi", ("#!/bin/sh\ncase $3 in --query-gpu*) echo '" + gpu + "';; *) printf '" +
                       processes + "';; esac\n")
                          .c_str());
    fs::permissions(root_ / "nvidia-smi", fs::perms::owner_all);
    GpuMonitor monitor;
    monitor.look("GPU-1");
    monitor.wait();
    return monitor.state();
  };
  const std::string path = std::getenv("PATH");
  setenv("PATH", root_.c_str(), 1);
  const GpuState quiet =
      state_given("580.1, 1980, [N/A], Not Active, Not Active, Not Active", "7\\n");
  const GpuState troubled =
      state_given("580.1, 900, 2619, Not Active, Active, Not Active", "7\\n8\\n");
  setenv("PATH", path.c_str(), 1);
  EXPECT_EQ(quiet.facts, (Description{{"driver", "580.1"}, {"sm_clock_mhz", 1980}}));
  EXPECT_FALSE(quiet.busy || quiet.throttled);
  EXPECT_TRUE(troubled.busy && troubled.throttled);
}

TEST(ChooseGpu, TakesAnIndexOrTheStartOfAUuid) {
  const std::vector<GpuIdentity> gpus = {{0, "GPU-aa11", "A"}, {1, "GPU-aa22", "B"}};
  EXPECT_EQ(choose_gpu(gpus, "").name, "A");
  EXPECT_EQ(choose_gpu(gpus, "1").name, "B");
  EXPECT_EQ(choose_gpu(gpus, "GPU-aa2").name, "B");
  EXPECT_THROW(choose_gpu(gpus, "GPU-aa"), NoUsableGpu);
  EXPECT_THROW(choose_gpu(gpus, "2"), NoUsableGpu);
  EXPECT_THROW(choose_gpu({}, ""), NoUsableGpu);
}

TEST(GpuTurn, LeavesAMigInstanceForCudaToFindUnlessItIsHidden) {
  unsetenv("CUDA_VISIBLE_DEVICES");
  EXPECT_EQ(restrict_to_mig_instance("GPU-aa"), "GPU-aa");
  setenv("CUDA_VISIBLE_DEVICES", "MIG-aa,MIG-bb", 1);
  EXPECT_THROW(restrict_to_mig_instance("MIG-cc"), NoUsableGpu);
  EXPECT_EQ(restrict_to_mig_instance("MIG-bb"), "");
  EXPECT_STREQ(std::getenv("CUDA_VISIBLE_DEVICES"), "MIG-bb");
  unsetenv("CUDA_VISIBLE_DEVICES");
}

}  // namespace
}  // namespace dotbench::bench
