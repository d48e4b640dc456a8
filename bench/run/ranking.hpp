// The table that a run ends with.
#pragma once

#include <string>

#include "devices/gpu_monitor.hpp"
#include "run/results.hpp"

namespace dotbench::bench {

// Each case's variants, fastest first, and then all that went wrong. Unless `every_row` is set, a
// run of many cases shows only the leading variants and the fastest.
std::string ranking_text(const RunResults& results, const GpuState& gpu, bool every_row);

}  // namespace dotbench::bench
