// The flags that choose devices, variants and cases, which `run` and `check` share.
#pragma once

#include <vector>

#include "cases/selection.hpp"
#include "commands/command.hpp"

namespace dotbench::bench {

// They write into `selection`, which must outlive them.
std::vector<Flag> selection_flags(Selection& selection);

}  // namespace dotbench::bench
