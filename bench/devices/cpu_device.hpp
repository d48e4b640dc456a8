// The host as a Device.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "devices/device.hpp"

namespace dotbench::bench {

std::unique_ptr<Device> open_cpu();

std::string cpu_model();

// The processors that this process may use, under its affinity mask and its cgroup's quota, or what
// OMP_NUM_THREADS says.
int default_threads();

// What this process can still take, under its cgroup's limit too.
std::size_t free_host_bytes();

// Ends OpenMP's and OpenBLAS's idle threads, which would spin through the next measurement.
void dismiss_idle_threads();

}  // namespace dotbench::bench
