// Where the numbers of a table begin, what separates them, and which columns hold none.
#pragma once

#include <optional>

#include "inputs/files/contents.hpp"
#include "inputs/files/text_lines.hpp"

namespace dotbench::bench::files {

struct TextLayout {
  LineReader data;               // At the first row.
  Line first{};                  // That row.
  std::optional<Line> header{};  // The line above it.
  Fields names{};                // In that line, if it has one for each field.
  char separator = kBlanks;
  char decimal_mark = '.';
  std::vector<bool> labels{};  // True for each column of words or row labels. Empty if none is.

  bool is_label(std::size_t column) const { return column < labels.size() && labels[column]; }
};

// Throws UsageError if there are no numbers, or if the header may be a first row with a slip in it.
TextLayout find_layout(std::string_view text, const ReadOptions& options);

// Sets the decimal mark, and the separator unless labels have shown it. Throws UsageError if a
// comma could mean two things that give different numbers.
void choose_dialect(TextLayout& layout, const ReadOptions& options);

// Whether these are 0, 1, 2 and so on, as pandas names columns by default.
bool count_from_zero(const Fields& names);

}  // namespace dotbench::bench::files
