// A text file as lines and fields, whatever its encoding and line ends.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dotbench/core/portability.hpp"

namespace dotbench::bench::files {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

// Whether the first bytes of a file could be text.
bool looks_like_text(std::string_view start);

// Decodes UTF-16, drops a byte-order mark, spells typeset signs and spaces in ASCII, and makes a
// lone carriage return a line feed.
void normalize_text(std::string& text);

struct Line {
  Index number = 0;
  std::string_view raw;
  std::string_view text;  // Without its comment, and the blanks and brackets around it.
};

// Steps through the lines that hold something. A copy reads on from the same place.
class LineReader {
 public:
  explicit LineReader(std::string_view text);  // Normalized.

  bool next(Line& line);
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  bool may_hold_comments_;
  Index number_ = 0;
};

inline constexpr char kBlanks = ' ';        // As a separator: any run of spaces and tabs.
inline constexpr char kAnySeparator = '*';  // Any run of blanks, commas and semicolons.

// Splits outside quotes and parentheses, removes the quotes, and drops empty fields at the end.
void split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields);

// The position just past the quotes or parentheses that open at `at`, or `at` if none do.
std::size_t skip_enclosed(std::string_view line, std::size_t at);

// Such as NA, or a spreadsheet's #DIV/0!.
bool marks_a_missing_value(std::string_view field);

[[noreturn]] void fail_at(const Line& line, const std::string& cause);

}  // namespace dotbench::bench::files
