// The flags that name the user's files and describe a layout, which `run` and `explain` share.
#pragma once

#include <vector>

#include "cases/input.hpp"
#include "commands/command.hpp"

namespace dotbench::bench {

// They write into `input`, which must outlive them.
std::vector<Flag> input_flags(Input& input);

}  // namespace dotbench::bench
