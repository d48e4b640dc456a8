// The kernels in a user's compiled file, which is written against dotbench/kernel.hpp.
#pragma once

#include <vector>

#include "variants/user/declarations.hpp"

namespace dotbench::bench {

// These load the file, which runs the user's code, so they are only for workers.
std::vector<KernelDeclaration> read_declarations(const UserFile& file);
std::vector<Variant> load_variants(const UserFile& file);

}  // namespace dotbench::bench
