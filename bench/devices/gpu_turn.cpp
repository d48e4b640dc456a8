#include "devices/gpu_turn.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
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

// CUDA lists a MIG instance under its card's UUID, and lets a process see only one.
std::string restrict_to_mig_instance(const std::string& which) {
  if (which.rfind("MIG-", 0) != 0) return which;
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && std::strstr(visible, which.c_str()) == nullptr) {
    throw NoUsableGpu(
        fmt::format("CUDA_VISIBLE_DEVICES is '{}', which does not name {}", visible, which));
  }
  if (setenv("CUDA_VISIBLE_DEVICES", which.c_str(), 1) != 0)
    throw NoUsableGpu(std::strerror(errno));
  return "";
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
  const std::string among_visible = restrict_to_mig_instance(which);
  const std::vector<GpuIdentity> gpus = list_gpus();
  const GpuIdentity& gpu = choose_gpu(gpus, among_visible);
  // Not under TMPDIR: every user and every job must find the same file.
  wait_for_turn("/tmp/dotbench-" + gpu.uuid + ".lock");
  return open_gpu(gpu.index);
}

}  // namespace dotbench::bench
