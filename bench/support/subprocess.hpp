// Another program, started without a shell.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/text.hpp"

namespace dotbench::bench {

struct Finished {
  int status = 0;      // The exit status, or 128 plus the signal that ended it.
  std::string output;  // Standard output and error, together.
};

// Throws UsageError if the program failed for want of disk space, so that nothing else is blamed.
void require_disk_space(const Finished& program);

Words this_command_line();
Words this_environment();

// Empty if it is not set.
std::string environment_variable(const char* name);

// A name under which other processes find this very file, for as long as this process lives.
std::string hold_open(const std::string& path);

// As exec takes them: pointers into `words`, and then a null one.
std::vector<char*> pointers_to(const Words& words);

// Each pair is a descriptor of ours and the number that it has there. Throws std::system_error.
pid_t start_program(const std::string& path, const Words& arguments, const Words& environment,
                    const std::vector<std::pair<int, int>>& descriptors);

// Starts it and waits. The first argument is its path.
Finished run_program(const Words& arguments);

// The executable of this name on PATH, or at this path if it has a slash.
std::optional<std::string> find_program(const std::string& name);

// On PATH, or beside the nvcc that built this program.
std::optional<std::string> find_cuda_tool(const std::string& name);

std::filesystem::path this_program();

// Where this program was built or installed: its own folder if that has our headers, or else the
// one above, as from bin/ or from the link that run_bench.sh runs.
std::filesystem::path home_folder();

}  // namespace dotbench::bench
