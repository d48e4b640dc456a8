#include "run/result_file.hpp"

#include <dirent.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <memory>

#include "run/result_json.hpp"
#include "support/json_file.hpp"

namespace dotbench::bench {
namespace {

namespace fs = std::filesystem;

// Keeps another run from saving between our look at a file and our write. Where the folder cannot
// be locked, or its holder is stuck, each write is still atomic.
std::shared_ptr<DIR> lock_folder_of(const std::string& path) {
  DIR* folder = opendir(fs::absolute(path).parent_path().c_str());
  if (folder == nullptr) return nullptr;
  for (int tries = 0; tries < 1000 && flock(dirfd(folder), LOCK_EX | LOCK_NB) != 0; ++tries) {
    if (errno != EWOULDBLOCK) break;
    usleep(2000);
  }
  return {folder, closedir};
}

// results.partial.json, then results.partial-2.json and so on.
std::string side_path(const fs::path& path, int number) {
  const std::string mark = number == 1 ? ".partial" : ".partial-" + std::to_string(number);
  return path.parent_path() / (path.stem().string() + mark + path.extension().string());
}

}  // namespace

void ResultFile::save_partial(const std::string& text) {
  if (file_.is_stream()) return;
  const auto lock = lock_folder_of(file_.path());
  save_where_free(text);
}

void ResultFile::save_where_free(const std::string& text) {
  const auto is_free = [&](const std::string& path) {
    std::error_code error;
    if (!fs::exists(path, error) || fs::is_empty(path, error)) return true;
    return path == saved_at_ && std::hash<std::string>{}(file_text(path)) == saved_hash_;
  };
  std::string target = saved_at_.empty() ? file_.path() : saved_at_;
  for (int number = 1; !is_free(target); ++number) target = side_path(file_.path(), number);
  OutputFile(target, {}).write(text);
  saved_at_ = target;
  saved_hash_ = std::hash<std::string>{}(text);
}

void ResultFile::save_complete(const std::string& text, const std::set<std::string>& row_names) {
  const auto lock = lock_folder_of(file_.path());
  // A file that somebody put there during the run is kept, and so are the results.
  if (!file_.is_stream() && !may_replace(file_.path())) return save_where_free(text);
  file_.write(text);
  saved_at_ = file_.path();
  if (file_.is_stream()) return;
  const fs::path path = fs::absolute(file_.path());
  std::error_code error;
  for (const fs::path& other : fs::directory_iterator(path.parent_path(), error)) {
    if (other.filename().string().rfind(path.stem().string() + ".partial", 0) == 0 &&
        fs::is_regular_file(other, error) && may_replace(other) &&
        is_partial_with_only(file_text(other), row_names)) {
      fs::remove(other, error);
    }
  }
}

}  // namespace dotbench::bench
