#include "run/cpu_load.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <thread>

#include "support/measuring.hpp"
#include "support/text.hpp"

namespace dotbench::bench {
namespace {

// Of one processor. A program that shares one with us gets half of it.
constexpr double kHarmlessLoad = 0.35;
constexpr double kTickSeconds = 0.01;  // The system counts each processor's time in these.

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

}  // namespace

CpuUse cpu_use() {
  static const Stopwatch clock;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return {};
  CpuUse use{CPU_COUNT(&allowed), clock.seconds()};
  for (const std::string& line : split(file_text("/proc/stat"), '\n')) {
    std::istringstream fields(line);
    std::string name;
    double user = 0, nice = 0, system = 0, unused = 0, stolen = 0;
    fields >> name >> user >> nice >> system >> unused >> unused >> unused >> unused >> stolen;
    const auto index = name.rfind("cpu", 0) == 0 ? read_number<int>(name.substr(3)) : std::nullopt;
    if (index && CPU_ISSET(*index, &allowed))
      use.all += (user + nice + system + stolen) / static_cast<double>(sysconf(_SC_CLK_TCK));
  }
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage = {};
    if (getrusage(who, &usage) != 0) return {};
    use.ours += seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  }
  return use;
}

bool was_busy(const CpuUse& before, const CpuUse& after, int threads) {
  const double others = (after.all - before.all) - (after.ours - before.ours);
  const double spare = std::clamp<double>(after.processors - threads, 0, after.processors / 2.0);
  const double uncertain = 2 * kTickSeconds * std::sqrt(after.processors);
  return threads > 0 && others - uncertain > (spare + kHarmlessLoad) * (after.wall - before.wall);
}

bool is_busy_now(int threads) {
  if (threads == 0) return false;
  const CpuUse before = cpu_use();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return was_busy(before, cpu_use(), threads);
}

}  // namespace dotbench::bench
