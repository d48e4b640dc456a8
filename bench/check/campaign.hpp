// Many variants through many checks, on one device, in workers that may crash or hang.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "check/examiner.hpp"

namespace dotbench::bench {

struct Campaign {
  std::vector<const Variant*> variants;
  std::vector<const Check*> checks;
  ExamOptions options;
  std::function<std::unique_ptr<Device>()> open_device;  // Called in each worker.
};

// Calls `report` for each pair of a variant and a check. A failure comes shrunk and with its cause.
// The battery stops a variant at its first failure; the cases of a file all run.
void run_campaign(const Campaign& campaign, const std::function<void(const CheckRow&)>& report);

// The same in this process, for a tool that watches it. Nothing is shrunk, and a hang ends it.
void run_campaign_unsupervised(const Campaign& campaign,
                               const std::function<void(const CheckRow&)>& report);

}  // namespace dotbench::bench
