#include "runner/result_file.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>
#include <fstream>
#include <utility>

#include "runner/descriptor.hpp"
#include "runner/output_file.hpp"
#include "runner/result_json.hpp"

namespace dotbench::bench {
namespace {

namespace fs = std::filesystem;

// Keeps another run from saving between our look at a file and our write. Where the folder cannot
// be locked, or its holder is stuck, each write is still atomic.
class FolderLock {
 public:
  explicit FolderLock(const std::string& path)
      : folder_(open(fs::absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC)) {
    constexpr int kTries = 1000;
    constexpr useconds_t kPause = 2000;
    for (int i = 0; i < kTries && flock(folder_.get(), LOCK_EX | LOCK_NB) != 0; ++i) {
      if (errno != EWOULDBLOCK) break;
      usleep(kPause);
    }
  }

 private:
  Descriptor folder_;
};

bool holds_nothing_complete(const std::string& path) {
  std::string start(64, '\0');
  std::ifstream file(path);
  if (!file) return !fs::exists(path);
  file.read(start.data(), static_cast<std::streamsize>(start.size()));
  return file.gcount() == 0 || starts_partial_result(start);
}

// results.partial.json, or results.partial-2.json if an earlier run left that.
std::string unused_side_path(const fs::path& path) {
  for (int number = 1;; ++number) {
    const std::string mark = number == 1 ? ".partial" : ".partial-" + std::to_string(number);
    const fs::path side =
        path.parent_path() / (path.stem().string() + mark + path.extension().string());
    if (!fs::exists(fs::symlink_status(side))) return side;
  }
}

}  // namespace

ResultFile::ResultFile(std::string path) : path_(std::move(path)) { require_writable(path_); }

void ResultFile::save_partial(const std::string& text) {
  if (is_stream(path_)) return;
  const FolderLock lock(path_);
  if (side_path_.empty() && !holds_nothing_complete(path_)) side_path_ = unused_side_path(path_);
  const std::string& target = side_path_.empty() ? path_ : side_path_;
  write_atomically(target, text);
  saved_at_ = target;
}

void ResultFile::save_complete(const std::string& text) {
  const FolderLock lock(path_);
  write_atomically(path_, text);
  saved_at_ = path_;
  if (!side_path_.empty()) unlink(side_path_.c_str());
}

}  // namespace dotbench::bench
