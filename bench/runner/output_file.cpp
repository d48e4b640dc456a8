#include "runner/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>

#include "cases/read_number.hpp"
#include "cases/usage_error.hpp"
#include "runner/descriptor.hpp"

namespace dotbench::bench {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const std::string& path, int error = errno) {
  throw UsageError(fmt::format("cannot write '{}': {}.", path, std::strerror(error)));
}

fs::path behind_links(const std::string& path) {
  constexpr int kMostLinks = 40;
  fs::path target = path;
  std::error_code error;
  for (int links = 0; fs::is_symlink(target, error); ++links) {
    if (links == kMostLinks) refuse(path, ELOOP);
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  return target;
}

// The descriptor of this process that `path` stands for, if it does.
std::optional<int> own_descriptor(const std::string& path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  const fs::path folder = fs::path(path).parent_path();
  if (folder != "/dev/fd" && folder != "/proc/self/fd") return std::nullopt;
  return read_number<int>(fs::path(path).filename().native());
}

// A new file beside its target, so that a rename can put it there. Until then it cleans up.
class Draft {
 public:
  explicit Draft(const std::string& path)
      : path_(path),
        target_(behind_links(path)),
        name_(target_.parent_path() / ".dotbench-XXXXXX"),
        file_(mkostemp(name_.data(), O_CLOEXEC)) {
    if (!file_.is_open()) refuse(path_);
  }
  ~Draft() {
    if (!published_) unlink(name_.c_str());
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  void write(std::string_view text) {
    if (!write_all(file_.get(), text)) refuse(path_);
  }

  void publish() {
    fchmod(file_.get(), permissions());  // Some file systems have none to set.
    if (fsync(file_.get()) != 0 || !file_.close()) refuse(path_);
    if (std::rename(name_.c_str(), target_.c_str()) != 0) refuse(path_);
    published_ = true;
  }

 private:
  mode_t permissions() const {
    struct stat earlier = {};
    if (stat(target_.c_str(), &earlier) == 0) return earlier.st_mode & 0777U;
    const mode_t mask = umask(0);
    umask(mask);
    return 0666U & ~mask;
  }

  std::string path_;
  fs::path target_;
  std::string name_;
  Descriptor file_;
  bool published_ = false;
};

}  // namespace

bool is_stream(const std::string& path) {
  std::error_code error;
  return fs::is_other(path, error) || own_descriptor(path);
}

void require_writable(const std::string& path) {
  std::error_code error;
  if (path.empty()) refuse(path, ENOENT);
  if (path.back() == '/' || fs::is_directory(path, error)) refuse(path, EISDIR);
  if (const std::optional<int> own = own_descriptor(path)) {
    const int flags = fcntl(*own, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) refuse(path, EBADF);
    return;
  }
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) refuse(path);
  if (!is_stream(path)) Draft(path).write("\n");  // Finds a full disk too.
}

void write_atomically(const std::string& path, std::string_view text) {
  if (is_stream(path)) {
    std::fflush(nullptr);
    // Opened anew, a redirected file would keep its old position and be written over from there.
    const std::optional<int> own = own_descriptor(path);
    Descriptor stream(own ? fcntl(*own, F_DUPFD_CLOEXEC, 0)
                          : open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!stream.is_open() || !write_all(stream.get(), text) || !stream.close()) refuse(path);
    return;
  }
  Draft draft(path);
  draft.write(text);
  draft.publish();
}

}  // namespace dotbench::bench
