// Where a run's results go, while it runs and when it ends.
#pragma once

#include <string>

namespace dotbench::bench {

// Every member throws UsageError if it cannot write.
class ResultFile {
 public:
  explicit ResultFile(std::string path);

  // Where `path` holds anything but a partial result, this goes beside it, under a new name.
  void save_partial(const std::string& text);
  void save_complete(const std::string& text);

  // Of the latest save, or empty.
  const std::string& saved_at() const { return saved_at_; }

 private:
  std::string path_;
  std::string side_path_;
  std::string saved_at_;
};

}  // namespace dotbench::bench
