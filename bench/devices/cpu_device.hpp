// The host as a Device.
#pragma once

#include <memory>
#include <string>

#include "devices/device.hpp"
#include "support/host_limits.hpp"

namespace dotbench::bench {

std::unique_ptr<Device> open_cpu();

std::string cpu_model();

// Ends OpenMP's and OpenBLAS's idle threads, which would spin through the next measurement.
void dismiss_idle_threads();

}  // namespace dotbench::bench
