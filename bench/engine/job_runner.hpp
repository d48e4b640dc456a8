// Carries out jobs in this process, and keeps the devices and the inputs from one to the next.
#pragma once

#include <map>
#include <optional>

#include "devices/stream_choice.hpp"
#include "engine/device_problem.hpp"
#include "engine/protocol.hpp"

namespace dotbench::bench {

class JobRunner {
 public:
  using OpenDevice = std::function<std::unique_ptr<Device>(DeviceKind)>;

  JobRunner(OpenDevice open_device, const Limits& limits, Deadline& deadline,
            KnownReferences references = {});

  Device& device(DeviceKind kind);
  // Throws whatever the kernel does.
  Outcome run(const Job& job);
  // The references that have been computed since it was last asked.
  KnownReferences take_learned();

 private:
  void place(const Job& job);
  Outcome run_placed(const Job& job);
  bool recover();
  bool fails_what_it_first_passed(const Variant* variant);

  OpenDevice open_device_;
  Limits limits_;
  Deadline& deadline_;
  KnownReferences known_;
  KnownReferences learned_;
  std::map<DeviceKind, std::unique_ptr<Device>> devices_;
  std::optional<DeviceProblem> placed_;
  Job placed_for_;
  std::map<const Variant*, Job> first_passed_;
  std::map<const Variant*, Stream> streams_;  // Of the users' kernels that have been followed.
  std::size_t free_bytes_ = 0;                // Before it was placed.
};

}  // namespace dotbench::bench
