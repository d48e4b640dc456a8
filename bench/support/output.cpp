#include "support/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>

#include "support/json_file.hpp"

namespace dotbench::bench {
namespace {

namespace fs = std::filesystem;

int print_error = 0;

[[noreturn]] void refuse(const std::string& path, int error) {
  throw UsageError(fmt::format("cannot write '{}': {}.", path, std::strerror(error)));
}

// The descriptor of this process that `path` stands for, if it does.
std::optional<int> own_descriptor(const fs::path& path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (path.parent_path() != "/dev/fd" && path.parent_path() != "/proc/self/fd") return std::nullopt;
  return read_number<int>(path.filename().native());
}

// Returns an errno value.
int write_and_close(std::FILE* file, std::string_view text, bool to_disk) {
  if (file == nullptr) return errno;
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
                       std::fflush(file) == 0 && (!to_disk || fsync(fileno(file)) == 0);
  const int error = written ? 0 : errno;
  return std::fclose(file) == 0 || error != 0 ? error : errno;
}

void require_replaceable(const std::string& path) {
  if (may_replace(path)) return;
  throw UsageError("--out would overwrite " + path +
                   ", which dotbench did not write. Choose another name, or remove that file.");
}

// Writes a new file beside the target, and renames it if it is to be kept.
void replace(const std::string& path, std::string_view text, bool keep) {
  std::error_code error;
  const fs::file_status earlier = fs::status(path, error);
  if (earlier.type() == fs::file_type::none) refuse(path, error.value());
  require_replaceable(path);
  fs::path target = path;
  while (fs::is_symlink(target, error)) target = target.parent_path() / fs::read_symlink(target);
  const fs::path draft = target.parent_path() / fmt::format(".dotbench-{}", std::random_device{}());
  int failure = write_and_close(std::fopen(draft.c_str(), "wxe"), text, keep);
  if (fs::exists(earlier)) fs::permissions(draft, earlier.permissions(), error);
  if (failure == 0 && keep && std::rename(draft.c_str(), target.c_str()) != 0) failure = errno;
  fs::remove(draft, error);
  if (failure != 0) refuse(path, failure);
}

}  // namespace

OutputFile::OutputFile(std::string path, const Words& inputs) : path_(std::move(path)) {
  std::error_code error;
  for (const std::string& input : inputs) {
    if (!fs::is_regular_file(input, error) || !fs::equivalent(path_, input, error)) continue;
    throw UsageError("--out would overwrite the input " + input + ". Choose another name.");
  }
  if (path_.empty()) refuse(path_, ENOENT);
  if (path_.back() == '/' || fs::is_directory(path_, error)) refuse(path_, EISDIR);
  if (const std::optional<int> own = own_descriptor(path_)) {
    // Only a descriptor that was inherited can lack FD_CLOEXEC.
    if (fcntl(*own, F_GETFD) != 0 || (fcntl(*own, F_GETFL) & O_ACCMODE) == O_RDONLY) {
      refuse(path_, EBADF);
    }
  } else if (access(path_.c_str(), W_OK) != 0 && errno != ENOENT) {
    refuse(path_, errno);
  }
  if (!is_stream()) replace(path_, "\n", false);  // Finds a full disk too.
}

bool OutputFile::is_stream() const {
  std::error_code error;
  return fs::is_other(path_, error) || own_descriptor(path_);
}

void OutputFile::write(std::string_view text) const {
  if (!is_stream()) return replace(path_, text, true);
  // Opened anew, a redirected file would keep its old position and be written over from there.
  const std::optional<int> own = own_descriptor(path_);
  std::FILE* stream = own ? fdopen(dup(*own), "w") : std::fopen(path_.c_str(), "ae");
  if (const int error = write_and_close(stream, text, false)) refuse(path_, error);
}

std::optional<OutputFile> output_if_named(const std::string& path, const Words& inputs) {
  return path.empty() ? std::nullopt : std::optional(OutputFile(path, inputs));
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    print_error = errno;
  }
}

std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

void require_printed() {
  if (print_error == 0) return;
  throw UsageError(fmt::format("cannot write to standard output: {}.", std::strerror(print_error)));
}

}  // namespace dotbench::bench
