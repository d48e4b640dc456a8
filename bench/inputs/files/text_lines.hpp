// A text file as lines and fields, whatever its encoding and line ends.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "dotbench/core/portability.hpp"

namespace dotbench::bench::files {

inline constexpr auto kNone = std::string_view::npos;

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}
bool holds(std::string_view text, std::string_view any_of);
std::string_view trimmed(std::string_view text, std::string_view from_end = " \t");

// The length of the start of `text` that the regular expression matches, or 0. `pattern` is a
// literal.
std::size_t match(std::string_view text, const char* pattern);

// Whether the first bytes of a file could be text.
bool looks_like_text(std::string_view start);

// UTF-8 without a byte-order mark, with typeset signs in ASCII and a line feed after each line.
void normalize_text(std::string& text);

struct Line {
  Index number = 0;
  std::string_view text;  // Without its comment.
  Index empty_above = 0;  // The empty lines since the last one that held a value.
};

// Steps through the lines that hold something. A copy reads on from the same place.
class LineReader {
 public:
  explicit LineReader(std::string_view text);  // Normalized.

  bool next(Line& line);  // Sets `empty_above` at the end too.
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  bool may_hold_comments_;
  Index number_ = 0;
};

using Fields = std::vector<std::string_view>;

inline constexpr char kBlanks = ' ';        // As a separator: any run of spaces and tabs.
inline constexpr char kAnySeparator = '*';  // Any run of blanks, commas and semicolons.

// Splits outside quotes and parentheses, and removes the quotes.
void split_fields(std::string_view line, char separator, Fields& fields);
Fields fields_of(std::string_view line, char separator);

bool is_number(std::string_view field);  // With either decimal mark.
bool holds_only_numbers(std::string_view line, char separator = kAnySeparator);
bool marks_a_missing_value(std::string_view field);  // Such as NA, or #DIV/0!.
std::string why_not_a_number(std::string_view field);

[[noreturn]] void fail_at(const Line& line, const std::string& cause);

}  // namespace dotbench::bench::files
