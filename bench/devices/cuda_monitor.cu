#include "devices/cuda_monitor.cuh"

#include <dlfcn.h>

namespace dotbench::bench {
namespace {

// From nvml.h, which not every toolkit has.
constexpr int kSuccess = 0;
constexpr int kInsufficientSize = 7;
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
// A power cap, a hardware slowdown, a thermal one by software or hardware, and a power brake.
constexpr unsigned long long kThrottling = 0x04 | 0x08 | 0x20 | 0x40 | 0x80;

}  // namespace

template <class... Arguments>
int CudaMonitor::call(const char* function, Arguments... arguments) const {
  void* const symbol = library_ == nullptr ? nullptr : dlsym(library_, function);
  return symbol == nullptr ? -1 : reinterpret_cast<int (*)(Arguments...)>(symbol)(arguments...);
}

CudaMonitor::CudaMonitor(const std::string& uuid)
    : library_(dlopen("libnvidia-ml.so.1", RTLD_LAZY)) {
  started_ = call("nvmlInit_v2") == kSuccess;
  if (!started_ || call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &gpu_) != kSuccess) {
    gpu_ = nullptr;
  }
}

CudaMonitor::~CudaMonitor() {
  if (started_) call("nvmlShutdown");
}

Description CudaMonitor::describe() const {
  Description description;
  char version[80] = {};
  if (started_ && call("nvmlSystemGetDriverVersion", &version[0], 80U) == kSuccess) {
    description["driver"] = std::string(version);
  }
  const auto add_clock = [&](const char* key, int clock) {
    unsigned megahertz = 0;
    if (gpu_ != nullptr && call("nvmlDeviceGetClockInfo", gpu_, clock, &megahertz) == kSuccess) {
      description[key] = std::int64_t{megahertz};
    }
  };
  add_clock("sm_clock_mhz", kSmClock);
  add_clock("memory_clock_mhz", kMemoryClock);
  return description;
}

Health CudaMonitor::health() const {
  Health health;
  if (gpu_ == nullptr) return health;
  // With no room for the list, the call only counts. One of the processes is this one.
  unsigned processes = 0;
  health.busy = call("nvmlDeviceGetComputeRunningProcesses_v3", gpu_, &processes,
                     static_cast<void*>(nullptr)) == kInsufficientSize &&
                processes > 1;
  unsigned long long reasons = 0;
  health.throttled =
      call("nvmlDeviceGetCurrentClocksThrottleReasons", gpu_, &reasons) == kSuccess &&
      (reasons & kThrottling) != 0;
  return health;
}

}  // namespace dotbench::bench
