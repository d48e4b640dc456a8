#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "devices/device.hpp"

namespace dotbench::bench {

// How a plan is carried out. Times are in seconds.
struct Settings {
  int rounds = 1;
  int repetitions = 1;
  double budget = 1;  // For one call.
  double leading_budget = 1;
  double timeout = 10;  // How much longer than foreseen a step may take.
  std::optional<int> samples;
  std::optional<double> sampling_time;
  bool studies_repeats = false;
  std::function<std::unique_ptr<Device>(DeviceKind)> open_device;  // Called in workers only.
};

}  // namespace dotbench::bench
