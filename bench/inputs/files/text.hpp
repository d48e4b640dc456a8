// Numbers in text: tables, printed arrays and JSON.
#pragma once

#include "inputs/files/archives.hpp"

namespace dotbench::bench::files {

inline constexpr std::size_t kMaxTextBytes = std::size_t{4} << 30U;

// A single row or column is a vector. Throws UsageError with the line and the cause.
Contents read_text(std::string text, const ArrayName& name, const ReadOptions& options);

// The values alone, in brackets. `name` chooses a member of the outermost objects. Nothing if the
// text is not JSON.
std::optional<std::string> lists_of_json(std::string_view text, const ArrayName& name);

struct PrintedTable {
  std::string text;                  // One line for each row.
  std::vector<Index> outer_shape{};  // Of nested brackets, without the length of a row.
  bool commas_separate = false;
};

// An array as Python, MATLAB, R or C shows it. Nothing for other text.
std::optional<PrintedTable> table_of_printed_array(std::string_view text);

}  // namespace dotbench::bench::files
