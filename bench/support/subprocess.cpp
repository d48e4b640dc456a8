#include "support/subprocess.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "support/build_info.hpp"

namespace dotbench::bench {

std::string hold_open(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  return fmt::format("/proc/{}/fd/{}", getpid(), file);
}

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers(words.size() + 1, nullptr);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

Words this_command_line() {
  Words words = split(file_text("/proc/self/cmdline"), '\0');
  words.pop_back();
  return words;
}

Words this_environment() {
  Words variables;
  for (char** variable = environ; *variable != nullptr; ++variable)
    variables.emplace_back(*variable);
  return variables;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

pid_t start_program(const std::string& path, const Words& arguments, const Words& environment,
                    const std::vector<std::pair<int, int>>& descriptors) {
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  for (const auto& [ours, theirs] : descriptors) {
    if (error == 0) error = posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  }
  pid_t child = 0;
  if (error == 0) {
    error = posix_spawn(&child, path.c_str(), &actions, nullptr, pointers_to(arguments).data(),
                        pointers_to(environment).data());
  }
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + path);
  return child;
}

Finished run_program(const Words& arguments) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  const pid_t child = start_program(arguments[0], arguments, this_environment(),
                                    {{ends[1], STDOUT_FILENO}, {ends[1], STDERR_FILENO}});
  close(ends[1]);
  std::string output;
  char block[4096];
  for (ssize_t count = 1; count > 0;) {
    count = TEMP_FAILURE_RETRY(read(ends[0], block, sizeof block));
    if (count > 0) output.append(block, count);
  }
  close(ends[0]);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output};
}

std::optional<std::string> find_program(const std::string& name) {
  const auto runs = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) return runs(name) ? std::optional(name) : std::nullopt;
  for (const std::string& folder : split(environment_variable("PATH"), ':')) {
    const std::string candidate = std::filesystem::path(folder) / name;
    if (!folder.empty() && runs(candidate)) return candidate;
  }
  return std::nullopt;
}

std::optional<std::string> find_cuda_tool(const std::string& name) {
  if (auto found = find_program(name)) return found;
  return find_program(std::filesystem::path(build_info::cuda_compiler_path).replace_filename(name));
}

// Kept, since the link changes when a build replaces the file.
std::filesystem::path this_program() {
  static const std::filesystem::path path = std::filesystem::read_symlink("/proc/self/exe");
  return path;
}

std::filesystem::path home_folder() {
  const std::filesystem::path folder = this_program().parent_path();
  return std::filesystem::exists(folder / "include/dotbench") ? folder : folder.parent_path();
}

void require_disk_space(const Finished& program) {
  for (const int error : {ENOSPC, EDQUOT}) {
    const std::string cause = std::strerror(error);
    if (program.status == 0 || program.output.find(cause) == std::string::npos) continue;
    throw UsageError("the disk is full (" + cause +
                     "). Make room for the build, and in the temporary folder.");
  }
}

}  // namespace dotbench::bench
