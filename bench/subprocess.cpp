#include "subprocess.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "cases/names.hpp"

namespace dotbench::bench {
namespace {

// Returns an errno value.
int spawn(const std::vector<std::string>& arguments, int output, pid_t& child) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error != 0) return error;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (error == 0) error = posix_spawn_file_actions_adddup2(&actions, output, stream);
  }
  if (error == 0) error = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

std::string read_to_end(int descriptor) {
  std::string text;
  char block[4096];
  while (true) {
    const ssize_t count = read(descriptor, block, sizeof block);
    if (count > 0) {
      text.append(block, count);
    } else if (count == 0 || errno != EINTR) {
      return text;
    }
  }
}

}  // namespace

Finished run_program(const std::vector<std::string>& arguments) {
  const auto failure = [&](int error) {
    return std::system_error(error, std::generic_category(), "cannot run " + arguments[0]);
  };
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw failure(errno);
  pid_t child = 0;
  const int error = spawn(arguments, ends[1], child);
  close(ends[1]);
  Finished finished{0, read_to_end(ends[0])};
  close(ends[0]);
  if (error != 0) throw failure(error);

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw failure(errno);
  }
  finished.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return finished;
}

std::optional<std::string> find_program(const std::string& name) {
  const auto runs = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) return runs(name) ? std::optional(name) : std::nullopt;
  const char* path = std::getenv("PATH");
  for (const std::string& folder : split(path != nullptr ? path : "", ':')) {
    const std::string candidate = std::filesystem::path(folder) / name;
    if (!folder.empty() && runs(candidate)) return candidate;
  }
  return std::nullopt;
}

std::string this_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace dotbench::bench
