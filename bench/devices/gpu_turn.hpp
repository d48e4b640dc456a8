// Choosing a GPU and waiting for one's turn on it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "devices/device.hpp"

namespace dotbench::bench {

// Opens the GPU that an index or a UUID (or its start) names, or the first if `which` is empty. It
// first waits, and says so, until no other dotbench process is using that GPU; the turn lasts until
// this process ends. Only for workers. Throws NoUsableGpu.
std::unique_ptr<Device> open_gpu_in_turn(const std::string& which);

// Its two steps.
const GpuIdentity& choose_gpu(const std::vector<GpuIdentity>& gpus, const std::string& which);
void wait_for_turn(const std::string& lock_path);

// Before CUDA starts. If `which` names a MIG instance, that becomes the only device. Returns what
// is left for choose_gpu. Throws NoUsableGpu.
std::string restrict_to_mig_instance(const std::string& which);

}  // namespace dotbench::bench
