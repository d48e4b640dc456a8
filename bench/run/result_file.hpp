// Where a run's results go, while it runs and when it ends.
#pragma once

#include <set>
#include <string>

#include "support/output.hpp"

namespace dotbench::bench {

// Every member throws UsageError if it cannot write.
class ResultFile {
 public:
  explicit ResultFile(OutputFile file) : file_(std::move(file)) {}

  // It replaces only its own last save. If the file holds anything else, this goes beside it.
  void save_partial(const std::string& text);
  // Also removes the partial files beside it whose rows are all among `row_names`.
  void save_complete(const std::string& text, const std::set<std::string>& row_names);

  // Of the latest save, or empty.
  const std::string& saved_at() const { return saved_at_; }

 private:
  void save_where_free(const std::string& text);

  OutputFile file_;
  std::string saved_at_;
  std::size_t saved_hash_ = 0;
};

}  // namespace dotbench::bench
