// Another program, started without a shell.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace dotbench::bench {

struct Finished {
  int status = 0;      // The exit status, or 128 plus the signal that ended it.
  std::string output;  // Standard output and error, together.
};

// Waits for it. The first argument is its path. Throws std::system_error if it cannot be started.
Finished run_program(const std::vector<std::string>& arguments);

// The executable of this name on PATH, or at this path if it has a slash.
std::optional<std::string> find_program(const std::string& name);

std::string this_program();

}  // namespace dotbench::bench
