// Formats that we recognise but do not read. They would otherwise pass as raw binary or as text.
#pragma once

#include <string>
#include <string_view>

namespace dotbench::bench::files {

struct FileSigns {
  std::string path;
  std::string extension;  // In lower case, with its dot.
  std::string_view start;
  char last_byte = 0;
};

// Throws a UsageError that names the format and says how to convert it.
void reject_foreign_format(const FileSigns& file);

}  // namespace dotbench::bench::files
