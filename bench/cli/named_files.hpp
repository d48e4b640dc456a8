// The files of a parsed command line: the values of the flags that show FILE in --help.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "support/text.hpp"

namespace dotbench::bench {

// Throws UsageError if the command could not write its output, or must not, before it does any
// work.
void require_usable_outputs(const CLI::App& command);

// The command line as a result file stores it, without the folders that tell no files apart.
std::string stored_command(const CLI::App& command, Words arguments);

}  // namespace dotbench::bench
