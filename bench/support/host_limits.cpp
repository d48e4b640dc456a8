#include "support/host_limits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "support/text.hpp"

namespace dotbench::bench {
namespace {

namespace fs = std::filesystem;

// The first number in a file, or the one after the word `key`. A limit of "max" is no number.
std::optional<double> number_in(const fs::path& file, const std::string& key = {}) {
  std::ifstream stream(file);
  for (std::string word; !key.empty() && word != key;) {
    if (!(stream >> word)) return std::nullopt;
  }
  double number = 0;
  if (stream >> number && number >= 0) return number;
  return std::nullopt;
}

// This process's cgroups and all above them, since the tightest limit counts.
std::vector<fs::path> cgroups(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 3) continue;
    const std::vector<std::string> controllers = split(fields[1], ',');
    const bool unified = fields[1].empty();
    if (!unified && std::count(controllers.begin(), controllers.end(), controller) == 0) continue;
    folders.push_back(root / "sys/fs/cgroup" / (unified ? "" : controller));
    for (const fs::path& name : fs::path(fields[2]).relative_path()) {
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

int available_processors() {
#ifdef _OPENMP
  return omp_get_num_procs();
#else
  return 1;
#endif
}

}  // namespace

double free_bytes_under(const fs::path& root) {
  double free = number_in(root / "proc/meminfo", "MemAvailable:").value_or(HUGE_VAL) * 1024;
  for (const fs::path& group : cgroups(root, "memory")) {
    const auto apply = [&](const char* limit, const char* usage, const char* reclaimable) {
      const double used = number_in(group / usage).value_or(0) -
                          number_in(group / "memory.stat", reclaimable).value_or(0);
      free = std::min(free, number_in(group / limit).value_or(HUGE_VAL) - used);
    };
    apply("memory.max", "memory.current", "inactive_file");
    apply("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file");
  }
  return std::max(free, 0.0);
}

double processor_quota_under(const fs::path& root) {
  double processors = HUGE_VAL;
  for (const fs::path& group : cgroups(root, "cpu")) {
    std::ifstream unified(group / "cpu.max");
    double quota = 0;
    double period = 0;
    if (!(unified >> quota >> period)) {
      quota = number_in(group / "cpu.cfs_quota_us").value_or(0);
      period = number_in(group / "cpu.cfs_period_us").value_or(0);
    }
    if (quota > 0 && period > 0) processors = std::min(processors, quota / period);
  }
  return processors;
}

std::size_t free_host_bytes() {
  const double physical =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};  // As `ulimit -v` sets it.
  getrlimit(RLIMIT_AS, &address_space);
  const double unmapped = static_cast<double>(address_space.rlim_cur) -
                          number_in("/proc/self/status", "VmSize:").value_or(0) * 1024;
  return static_cast<std::size_t>(
      std::min({free_bytes_under("/"), physical, std::max(unmapped, 0.0)}));
}

std::size_t peak_host_bytes() {
  long kibibytes = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage = {};
    if (getrusage(who, &usage) == 0) kibibytes = std::max(kibibytes, usage.ru_maxrss);
  }
  return static_cast<std::size_t>(kibibytes) * 1024;
}

void undo_openmp_binding() {
#ifdef _OPENMP
  cpu_set_t processors;
  CPU_ZERO(&processors);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &processors);
  }
  if (CPU_COUNT(&processors) == 0) return;
  if (sched_setaffinity(0, sizeof processors, &processors) != 0)
    throw std::system_error(errno, std::generic_category(), "sched_setaffinity");
#endif
}

int default_threads() {
  if (const char* text = std::getenv("OMP_NUM_THREADS")) {
    const long asked = std::strtol(text, nullptr, 10);
    if (asked >= 1 && asked <= kMostThreads) return static_cast<int>(asked);
  }
  return static_cast<int>(std::clamp<double>(
      std::min<double>(available_processors(), processor_quota_under("/")), 1, kMostThreads));
}

}  // namespace dotbench::bench
