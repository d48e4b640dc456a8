// The kernels in a user's files, which are written against dotbench/kernel.hpp.
#pragma once

#include <string>
#include <vector>

#include "variants/variant.hpp"

namespace dotbench::bench {

// Compiles the files side by side, or finds them in the cache, and returns a shared object for
// each. The compiler's output goes to standard error unchanged. Throws UsageError.
std::vector<std::string> compile_user_kernels(const std::vector<std::string>& files);

// Compiles and loads them. It starts neither CUDA nor OpenMP, so a supervisor may call it.
std::vector<Variant> load_user_kernels(const std::vector<std::string>& files);

}  // namespace dotbench::bench
