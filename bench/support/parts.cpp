#include "support/parts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "support/errors.hpp"
#include "support/subprocess.hpp"

// Only a program that lacks some modules has this list.
extern "C" [[gnu::weak]] const char dotbench_linked_parts[];

namespace dotbench::bench {
namespace {

namespace fs = std::filesystem;

constexpr const char* kThisProgram = "/proc/self/exe";

std::string program_of_workers = kThisProgram;
Words parts_of_workers =
    split(dotbench_linked_parts != nullptr ? dotbench_linked_parts : "cpu gpu", ' ');

[[noreturn]] void start_over(const fs::path& program) {
  std::fputs("dotbench: the sources have changed, so the new program starts over\n", stderr);
  execv(program.c_str(), pointers_to(this_command_line()).data());
  throw std::system_error(errno, std::generic_category(), "cannot run " + program.string());
}

}  // namespace

bool has_part(const std::string& part) {
  const std::string device = part.substr(0, part.find('/'));
  for (const std::string& has : parts_of_workers) {
    if (has == part || has == device) return true;
  }
  return false;
}

bool build_parts(const Words& parts) {
  const fs::path home = home_folder();
  Words command = {home / "dotbench-build"};
  if (!fs::exists(command[0])) return false;
  command.insert(command.end(), parts.begin(), parts.end());
  const pid_t builder =
      start_program(command[0], command, this_environment(), {{STDERR_FILENO, STDOUT_FILENO}});
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(builder, &status, 0));
  if (status != 0) throw UsageError(fmt::format("could not build {}.", fmt::join(parts, ", ")));
  if (dotbench_linked_parts == nullptr) return true;

  const fs::path program = home / "dotbench";
  program_of_workers = hold_open(program);  // A later build must not change it between two rounds.
  if (fs::last_write_time(home / "bench/libdotbench_bench.a") > fs::last_write_time(kThisProgram) &&
      !fs::equivalent(program, kThisProgram)) {
    start_over(program);
  }
  parts_of_workers.insert(parts_of_workers.end(), parts.begin(), parts.end());
  return true;
}

std::string worker_program() { return program_of_workers; }

}  // namespace dotbench::bench
