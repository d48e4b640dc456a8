#include "devices/gpu_monitor.hpp"

#include "support/subprocess.hpp"

namespace dotbench::bench {
namespace {

constexpr double kIntervalSeconds = 2;

GpuState with_news(GpuState state, const std::string& uuid) {
  const std::optional<std::string> program = find_program("nvidia-smi");
  if (!program) return state;
  const auto query = [&](const std::string& what) {
    const Finished run = run_program({*program, "-i", uuid, what, "--format=csv,noheader,nounits"});
    return run.status == 0 ? run.output : "";
  };
  const std::string line = query(
      "--query-gpu=driver_version,clocks.sm,clocks.mem,clocks_throttle_reasons.sw_power_cap,"
      "clocks_throttle_reasons.sw_thermal_slowdown,clocks_throttle_reasons.hw_slowdown");
  const Words fields = split(line, ',');
  if (fields.size() != 6) return state;
  state.facts.emplace("driver", fields[0]);
  for (const auto& [key, text] :
       {std::pair("sm_clock_mhz", fields[1]), {"memory_clock_mhz", fields[2]}}) {
    if (const auto clock = read_number<std::int64_t>(text.substr(1)))
      state.facts.emplace(key, *clock);
  }
  state.throttled |= line.find(", Active") != std::string::npos;
  const std::string processes = query("--query-compute-apps=pid");
  state.busy |= std::count(processes.begin(), processes.end(), '\n') > 1;
  return state;
}

}  // namespace

void GpuMonitor::look(const std::string& uuid) {
  if (answer_.valid() && since_question_.seconds() < kIntervalSeconds) return;
  wait();
  answer_ = std::async(std::launch::async, with_news, state_, uuid);
  since_question_ = {};
}

void GpuMonitor::wait() {
  if (answer_.valid()) state_ = answer_.get();
}

}  // namespace dotbench::bench
