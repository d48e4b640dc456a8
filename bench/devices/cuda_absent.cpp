// What a build without the CUDA toolkit has in place of a GPU.
#ifndef DOTBENCH_HAS_CUDA

#include "devices/device.hpp"

namespace dotbench::bench {
namespace {

#ifdef DOTBENCH_CUDA_IS_DEFERRED
constexpr const char* kReason =
    "this build has no CUDA, since its machine had no GPU. Run run_bench.sh where there is one";
#else
constexpr const char* kReason =
    "this build has no CUDA. Install the CUDA toolkit, 12 or later, and build again";
#endif

}  // namespace

std::vector<GpuIdentity> list_gpus() { throw NoUsableGpu(kReason); }
std::unique_ptr<Device> open_gpu(int /*index*/) { throw NoUsableGpu(kReason); }

ProfilerRange::ProfilerRange(const std::string& /*name*/) {}
ProfilerRange::~ProfilerRange() = default;

}  // namespace dotbench::bench

#endif
