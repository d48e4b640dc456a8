// All that a command writes: files that are whole or absent, and standard output.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/text.hpp"

namespace dotbench::bench {

// A failure throws UsageError.
class OutputFile {
 public:
  // Refuses a path that cannot be written, or that is one of `inputs`. It changes nothing.
  OutputFile(std::string path, const Words& inputs);

  const std::string& path() const { return path_; }
  // A device, a pipe or an inherited descriptor, which can be written only once.
  bool is_stream() const;
  // Follows a symbolic link, and writes straight into a stream.
  void write(std::string_view text) const;

 private:
  std::string path_;
};

// Nothing for an empty path.
std::optional<OutputFile> output_if_named(const std::string& path, const Words& inputs);

// Writes to standard output. A failure waits for require_printed(), so that files are still saved.
void print(std::string_view text);
void require_printed();

// For text from a file, whose control characters must not reach the terminal.
std::string printable(std::string text);

}  // namespace dotbench::bench
