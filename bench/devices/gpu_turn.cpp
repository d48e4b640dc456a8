#include "devices/gpu_turn.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace dotbench::bench {

const GpuIdentity& choose_gpu(const std::vector<GpuIdentity>& gpus, const std::string& which) {
  std::vector<const GpuIdentity*> matches;
  std::vector<std::string> choices;
  for (const GpuIdentity& gpu : gpus) {
    const bool by_uuid = which.size() > 4 && gpu.uuid.rfind(which, 0) == 0;
    if (which.empty() || which == std::to_string(gpu.index) || by_uuid) matches.push_back(&gpu);
    choices.push_back(fmt::format("{} ({}, {})", gpu.index, gpu.name, gpu.uuid));
  }
  if (gpus.empty()) throw NoUsableGpu("no GPU is visible");
  if (matches.size() == 1 || which.empty()) return *matches.front();
  throw NoUsableGpu(fmt::format("{} GPU matches '{}'. Choose from {}",
                                matches.empty() ? "no" : "more than one", which,
                                fmt::join(choices, ", ")));
}

void wait_for_turn(const std::string& lock_path) {
  // Another user's file in /tmp can be opened only without O_CREAT.
  constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  int lock = open(lock_path.c_str(), kFlags);
  if (lock < 0 && (lock = open(lock_path.c_str(), kFlags | O_CREAT, 0444)) >= 0) fchmod(lock, 0444);
  if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0) return;
  if (lock >= 0 && errno == EWOULDBLOCK) {
    fmt::print(stderr, "dotbench: waiting for another dotbench run to leave the GPU\n");
    if (flock(lock, LOCK_EX) == 0) return;
  }
  fmt::print(stderr, "dotbench: cannot lock {} ({}), so another run could share the GPU\n",
             lock_path, std::strerror(errno));
}

std::unique_ptr<Device> open_gpu_in_turn(const std::string& which) {
  const std::vector<GpuIdentity> gpus = list_gpus();
  const GpuIdentity& gpu = choose_gpu(gpus, which);
  // Not under TMPDIR: every user and every job must find the same file.
  wait_for_turn("/tmp/dotbench-" + gpu.uuid + ".lock");
  return open_gpu(gpu.index);
}

}  // namespace dotbench::bench
