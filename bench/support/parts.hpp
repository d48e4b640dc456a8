// In a checkout, what a run does not need is built at its first use. cmake/Parts.cmake names the
// parts.
#pragma once

#include <string>

#include "support/text.hpp"

namespace dotbench::bench {

// Whether worker_program() has the kernels of a part such as gpu/dot/f32.
bool has_part(const std::string& part);

// Shows its progress, and returns false if this is no folder that the scripts made. If the sources
// have changed, the new program takes this one's place, and starts over. Throws UsageError.
bool build_parts(const Words& parts);

// This very program, or the same one with the parts that it has built since.
std::string worker_program();

}  // namespace dotbench::bench
